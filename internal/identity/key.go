// Package identity holds a peer's secret key, the fingerprint that names the key, its file, and the proof with which a
// lobby binds a seat to it.
//
// Games know these as quicnet.Identity and quicnet.Fingerprint, which convert to and from the types here. That is why
// the errors begin with "quicnet" and name that package's functions.
package identity

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"time"
)

const pemType = "PRIVATE KEY"

var errNoKey = errors.New("quicnet: the identity holds no key; use NewIdentity")

// Key is a secret ed25519 key. The zero value holds none.
type Key struct {
	private *ed25519.PrivateKey // a pointer, so that printing a struct around it shows no secret
}

// New generates a key.
func New() Key {
	var seed [ed25519.SeedSize]byte
	_, _ = rand.Read(seed[:]) // it is documented never to fail
	return FromSeed(seed)
}

// FromSeed returns the key that a secret seed determines.
func FromSeed(seed [ed25519.SeedSize]byte) Key {
	private := ed25519.NewKeyFromSeed(seed[:])
	return Key{&private}
}

// IsZero reports whether k holds no key.
func (k Key) IsZero() bool { return k.private == nil }

func (k Key) public() ed25519.PublicKey { return k.private.Public().(ed25519.PublicKey) }

// Fingerprint returns the public name of the key, or zero if there is no key.
func (k Key) Fingerprint() Fingerprint {
	if k.IsZero() {
		return Fingerprint{}
	}
	return FingerprintOf(k.public())
}

// Derive returns a secret that depends only on the key and the label. The key must not be zero.
func (k Key) Derive(label string) [sha256.Size]byte {
	return sha256.Sum256(append(k.private.Seed(), label...))
}

// Certificate wraps the key for TLS. Peers check nothing but the key, so a wrong clock does no harm. The key must not be zero.
func (k Key) Certificate() (tls.Certificate, error) {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, k.public(), *k.private)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("quicnet: making the certificate: %w", err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: *k.private}, nil
}

// Marshal returns the secret key as PKCS #8 in PEM.
func (k Key) Marshal() ([]byte, error) {
	if k.IsZero() {
		return nil, errNoKey
	}
	der, err := x509.MarshalPKCS8PrivateKey(*k.private)
	if err != nil {
		return nil, fmt.Errorf("quicnet: encoding the identity: %w", err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: pemType, Bytes: der}), nil
}

// Parse reads what [Key.Marshal] wrote.
func Parse(text []byte) (Key, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != pemType {
		return Key{}, errors.New("quicnet: an identity is a PEM block of type " + pemType + ", and there is none")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return Key{}, fmt.Errorf("quicnet: the identity's key is damaged: %w", err)
	}
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return Key{}, fmt.Errorf("quicnet: the identity's key is a %T; use an ed25519 key", parsed)
	}
	return Key{&key}, nil
}
