package quicnet

import (
	"crypto/sha256"
	"errors"

	"github.com/isotick/isotick/internal/identity"
)

// Identity is a peer's secret ed25519 key. The zero value holds none.
type Identity identity.Key

func (id Identity) key() identity.Key { return identity.Key(id) }

// NewIdentity generates a key.
func NewIdentity() Identity { return Identity(identity.New()) }

// Fingerprint returns the public name of the key, or zero if there is no key.
func (id Identity) Fingerprint() Fingerprint { return Fingerprint(id.key().Fingerprint()) }

// String returns the fingerprint, never the secret.
func (id Identity) String() string { return id.Fingerprint().String() }

// Marshal returns the secret key as PKCS #8 in PEM.
func (id Identity) Marshal() ([]byte, error) { return id.key().Marshal() }

// MarshalJSON refuses: leaving the key out would lose it in silence, and putting it in would leak it into logs.
func (id Identity) MarshalJSON() ([]byte, error) {
	return nil, errors.New("quicnet: an identity is a secret, and is not written as JSON; store what Identity.Marshal returns")
}

// ParseIdentity reads what [Identity.Marshal] wrote.
func ParseIdentity(text []byte) (Identity, error) {
	key, err := identity.Parse(text)
	return Identity(key), err
}

// LoadOrCreateIdentity reads the key file at path. If there is none it makes one, which only the user can read.
// It never overwrites a file, and processes that race to create one all get the same key.
//
// In a browser, path names a key in the page's storage. It is the same after a reload, and each tab that is open at one time gets a
// key of its own. There the call waits for the browser, so do not make it from a JavaScript callback.
func LoadOrCreateIdentity(path string) (Identity, error) {
	key, err := identity.LoadOrCreate(path)
	return Identity(key), err
}

// Fingerprint is the SHA-256 of a public key. It is safe to publish.
type Fingerprint [sha256.Size]byte

// String returns 52 letters and digits, which fit in a URL or a file name.
func (f Fingerprint) String() string { return identity.Fingerprint(f).String() }

// ParseFingerprint reads what [Fingerprint.String] wrote, in either case.
func ParseFingerprint(text string) (Fingerprint, error) {
	f, err := identity.ParseFingerprint(text)
	return Fingerprint(f), err
}

// MarshalText implements [encoding.TextMarshaler].
func (f Fingerprint) MarshalText() ([]byte, error) { return identity.Fingerprint(f).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Fingerprint) UnmarshalText(text []byte) error {
	return (*identity.Fingerprint)(f).UnmarshalText(text)
}
