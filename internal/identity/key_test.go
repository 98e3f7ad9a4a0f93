package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// The first test vector of RFC 8032.
const (
	rfcSeed   = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
	rfcPublic = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
)

func TestASeedFixesTheFingerprintAndDerivedSecrets(t *testing.T) {
	seed := testkit.Must(hex.DecodeString(rfcSeed))
	key := FromSeed([32]byte(seed))
	if got, want := key.Fingerprint(), sha256.Sum256(testkit.Must(hex.DecodeString(rfcPublic))); got != want {
		t.Errorf("the fingerprint is %x, want %x", got[:], want)
	}
	if got, want := key.Derive("label"), sha256.Sum256(append(seed, "label"...)); got != want {
		t.Errorf("the derived secret is %x, want %x", got, want)
	}
}

func TestAMarshaledKeyParsesToTheSameKey(t *testing.T) {
	key := New()
	parsed, err := Parse(testkit.Must(key.Marshal()))
	if err != nil || parsed.Fingerprint() != key.Fingerprint() {
		t.Errorf("%v came back as %v, %v", key.Fingerprint(), parsed.Fingerprint(), err)
	}
	_, err = Key{}.Marshal()
	testkit.WantError(t, err, "holds no key")
}

func TestPrintingAKeyShowsNoSecret(t *testing.T) {
	key := FromSeed([32]byte(testkit.Must(hex.DecodeString(rfcSeed))))
	if text := fmt.Sprintf("%v %+v", key, struct{ k Key }{key}); strings.Contains(text, "157 97 177") {
		t.Errorf("the key prints as %s", text)
	}
}
