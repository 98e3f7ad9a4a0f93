//go:build !js

package identity

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/isotick/isotick/internal/atomicfile"
)

const maxKeyFile = 16 << 10

// LoadOrCreate reads the key file at path. If there is none it makes one, which only the user can read.
// It never overwrites a file, and processes that race to create one all get the same key.
func LoadOrCreate(path string) (Key, error) {
	text, err := readKeyFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createKeyFile(path)
		if err == nil || errors.Is(err, fs.ErrExist) { // Another process may have won the race.
			text, err = readKeyFile(path)
		}
	}
	if err != nil {
		return Key{}, fmt.Errorf("quicnet: key file %s: %w", path, err)
	}
	key, err := Parse(text)
	if err != nil {
		return Key{}, fmt.Errorf("%w; restore %s, or move it away to get a new identity", err, path)
	}
	return key, nil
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
	text, err := New().Marshal()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := atomicfile.New(filepath.Dir(path), 0o600)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(text); err != nil {
		return err
	}
	return f.Publish(path)
}
