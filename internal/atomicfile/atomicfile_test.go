package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func noLinks(string, string) error { return errors.ErrUnsupported }

func write(t *testing.T, dir, text string) *File {
	t.Helper()
	f, err := New(dir, 0o600)
	testkit.OK(t, err)
	_, err = f.WriteString(text)
	testkit.OK(t, err)
	return f
}

func TestOnlyReplaceOverwrites(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"with links": os.Link, "without links": noLinks} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "out")
			for _, step := range []struct {
				text, want string
				place      func(*File, string) error
				err        error
			}{
				{"first", "first", (*File).Publish, nil},
				{"second", "first", (*File).Publish, fs.ErrExist},
				{"third", "third", (*File).Replace, nil},
			} {
				f := write(t, dir, step.text)
				f.link = link
				err := step.place(f, path)
				f.Discard()
				got, files := testkit.Must(os.ReadFile(path)), testkit.Must(os.ReadDir(dir))
				if !errors.Is(err, step.err) || string(got) != step.want || len(files) != 1 {
					t.Errorf("the %s file gave %v, and left %q among %v", step.text, err, got, files)
				}
			}
		})
	}
}

func TestAFailedPublishFreesTheName(t *testing.T) {
	dir := t.TempDir()
	f := write(t, dir, "lost")
	f.link = func(existing, _ string) error { return errors.Join(errors.ErrUnsupported, os.Remove(existing)) }
	err := f.Publish(filepath.Join(dir, "out"))
	if files := testkit.Must(os.ReadDir(dir)); err == nil || len(files) > 0 {
		t.Errorf("got %v, and the directory holds %v", err, files)
	}
}
