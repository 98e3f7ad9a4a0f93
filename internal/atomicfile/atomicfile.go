// Package atomicfile writes a file under a temporary name and gives it its real one when it is whole, so that a crash or a
// full disk leaves no half of it there.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a file that is being written. Defer [File.Discard].
type File struct {
	*os.File
	link func(existing, path string) error
}

// New opens a temporary file in dir, which must be on the file system of the path that it will get.
func New(dir string, mode fs.FileMode) (*File, error) {
	f, err := os.OpenFile(filepath.Join(dir, ".isotick-"+rand.Text()+".tmp"), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &File{f, os.Link}, nil
}

// Discard removes the temporary name. A file that was published stays.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Replace closes the file and puts it at path, in place of any file that is there.
func (f *File) Replace(path string) error {
	if err := f.finish(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Publish closes the file and puts it at path. If that name is taken it changes nothing, and the error is [fs.ErrExist].
// On a file system without hard links, such as FAT or Android's, the file is empty for a moment.
func (f *File) Publish(path string) error {
	if err := f.finish(); err != nil {
		return err
	}
	// A link appears whole and, unlike a rename, replaces nothing.
	err := f.link(f.Name(), path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Without links, reserve the name with an empty file, and rename over that.
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = claim.Close()
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func (f *File) finish() error { return errors.Join(f.Sync(), f.Close()) }
