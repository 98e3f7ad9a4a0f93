package quicnet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base32"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/isotick/isotick/internal/draft"
)

const (
	pemType    = "PRIVATE KEY"
	maxKeyFile = 16 << 10
)

// Identity is a peer's secret ed25519 key. The zero value holds none.
type Identity struct {
	key *ed25519.PrivateKey // a pointer, so that printing a struct around it shows no secret
}

// NewIdentity generates a key.
func NewIdentity() Identity {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // it is documented never to fail
	key := ed25519.NewKeyFromSeed(seed)
	return Identity{&key}
}

// Fingerprint returns the public name of the key, or zero if there is no key.
func (id Identity) Fingerprint() Fingerprint {
	if id.key == nil {
		return Fingerprint{}
	}
	return sha256.Sum256(id.key.Public().(ed25519.PublicKey))
}

// String returns the fingerprint, never the secret.
func (id Identity) String() string { return id.Fingerprint().String() }

// Marshal returns the secret key as PKCS #8 in PEM.
func (id Identity) Marshal() ([]byte, error) {
	if id.key == nil {
		return nil, errors.New("quicnet: the identity holds no key; use NewIdentity")
	}
	der, err := x509.MarshalPKCS8PrivateKey(*id.key)
	if err != nil {
		return nil, fmt.Errorf("quicnet: encoding the identity: %w", err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: pemType, Bytes: der}), nil
}

// MarshalJSON refuses: leaving the key out would lose it in silence, and putting it in would leak it into logs.
func (id Identity) MarshalJSON() ([]byte, error) {
	return nil, errors.New("quicnet: an identity is a secret, and is not written as JSON; store what Identity.Marshal returns")
}

// ParseIdentity reads what [Identity.Marshal] wrote.
func ParseIdentity(text []byte) (Identity, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != pemType {
		return Identity{}, errors.New("quicnet: an identity is a PEM block of type " + pemType + ", and there is none")
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return Identity{}, fmt.Errorf("quicnet: the identity's key is damaged: %w", err)
	}
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return Identity{}, fmt.Errorf("quicnet: the identity's key is a %T; use an ed25519 key", parsed)
	}
	return Identity{&key}, nil
}

// LoadOrCreateIdentity reads the key file at path. If there is none it makes one, which only the user can read.
// It never overwrites a file, and processes that race to create one all get the same key.
func LoadOrCreateIdentity(path string) (Identity, error) {
	text, err := readKeyFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKeyFile(path); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = readKeyFile(path)
		}
	}
	if err != nil {
		return Identity{}, fmt.Errorf("quicnet: key file %s: %w", path, err)
	}
	id, err := ParseIdentity(text)
	if err != nil {
		return Identity{}, fmt.Errorf("%w; restore %s, or move it away to get a new identity", err, path)
	}
	return id, nil
}

func readKeyFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(f, maxKeyFile))
	return text, errors.Join(err, f.Close())
}

func createKeyFile(path string) error {
	text, err := NewIdentity().Marshal()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := draft.New(filepath.Dir(path), 0o600)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(text); err != nil {
		return err
	}
	return f.Publish(path)
}

// Fingerprint is the SHA-256 of a public key. It is safe to publish.
type Fingerprint [sha256.Size]byte

var fingerprintText = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// String returns 52 letters and digits, which fit in a URL or a file name.
func (f Fingerprint) String() string { return fingerprintText.EncodeToString(f[:]) }

// ParseFingerprint reads what [Fingerprint.String] wrote, in either case.
func ParseFingerprint(text string) (Fingerprint, error) {
	var f Fingerprint
	lower := strings.ToLower(strings.TrimSpace(text))
	raw, err := fingerprintText.DecodeString(lower)
	if copy(f[:], raw); err != nil || f.String() != lower {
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
