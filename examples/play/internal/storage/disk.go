//go:build !js

package storage

import (
	"errors"
	"os"
	"path/filepath"
)

// Read returns a file. The error for a missing one is fs.ErrNotExist.
func Read(path string) ([]byte, error) { return os.ReadFile(path) }

// Write replaces a file. If it cannot write the new one, the old one stays.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "unfinished-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
