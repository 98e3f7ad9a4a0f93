package identity

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

// Fingerprint is the SHA-256 of a public key. It is safe to publish.
type Fingerprint [sha256.Size]byte

var fingerprintText = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// FingerprintOf returns the fingerprint of a public key.
func FingerprintOf(public ed25519.PublicKey) Fingerprint { return sha256.Sum256(public) }

// String returns 52 letters and digits, which fit in a URL or a file name.
func (f Fingerprint) String() string { return fingerprintText.EncodeToString(f[:]) }

// ParseFingerprint reads what [Fingerprint.String] wrote, in either case.
func ParseFingerprint(text string) (Fingerprint, error) {
	var f Fingerprint
	lower := strings.ToLower(strings.TrimSpace(text))
	raw, err := fingerprintText.DecodeString(lower)
	copy(f[:], raw)
	// Encoding the result again rejects a text that is too short or too long.
	if err != nil || f.String() != lower {
		return Fingerprint{}, fmt.Errorf("quicnet: %.60q is not a fingerprint, which is 52 characters from a-z and 2-7; copy it again", text)
	}
	return f, nil
}

// MarshalText implements [encoding.TextMarshaler].
func (f Fingerprint) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Fingerprint) UnmarshalText(text []byte) error {
	parsed, err := ParseFingerprint(string(text))
	if err == nil {
		*f = parsed
	}
	return err
}
