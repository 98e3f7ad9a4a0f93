package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOutputIsAllOrNothing(t *testing.T) {
	fresh := strings.Repeat("new", 100_000) // more than the buffer holds
	for name, c := range map[string]struct {
		old, meanwhile, want   string
		force, fail, interrupt bool
	}{
		"new":             {want: fresh},
		"exists":          {old: "old", want: "old"},
		"forced":          {old: "old", force: true, want: fresh},
		"fails":           {fail: true},
		"forced, fails":   {old: "old", force: true, fail: true, want: "old"},
		"interrupted":     {interrupt: true},
		"taken meanwhile": {meanwhile: "theirs", want: "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("TMPDIR", dir)
			path := filepath.Join(dir, "out")
			stdout := new(strings.Builder)
			plant := func(text string) {
				if text == "" {
					return
				}
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			run := func(path string) error {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				return (&tool{stdout: stdout}).writeOutput(ctx, path, c.force, func(w io.Writer) error {
					_, err := io.WriteString(w, fresh)
					plant(c.meanwhile)
					if c.interrupt {
						cancel()
					} else if c.fail {
						return errors.New("planted")
					}
					return err
				})
			}
			plant(c.old)
			err := run(path)
			if got, _ := os.ReadFile(path); string(got) != c.want || (err == nil) != (c.want == fresh) {
				t.Errorf("the file holds %.9q: %v", got, err)
			}
			err = run("-")
			wantFailure := c.fail || c.interrupt
			wantStdout := fresh
			if wantFailure {
				wantStdout = ""
			}
			if (err != nil) != wantFailure || stdout.String() != wantStdout {
				t.Errorf("stdout got %d bytes: %v", stdout.Len(), err)
			}
			if left, _ := os.ReadDir(dir); len(left) != min(len(c.want), 1) {
				t.Errorf("the folder holds %v", left)
			}
		})
	}
}

func TestControlCharactersAreEscapedAndOtherTextIsKept(t *testing.T) {
	if plain := `Zoë "名" \o/`; oneLine(plain) != plain {
		t.Errorf("%s became %s", plain, oneLine(plain))
	}
	for _, bad := range []string{"\x1b", "\n", "\r", "\t", "\x7f", "\u009b", "\u202e", "\u2028", "\U000e0001"} {
		data, err := json.Marshal(bad)
		safe := printableJSON(string(data))
		var back string
		err = errors.Join(err, json.Unmarshal([]byte(safe), &back))
		if err != nil || back != bad || strings.Contains(safe+oneLine(bad), bad) {
			t.Errorf("%q became %q and %q: %v", bad, safe, oneLine(bad), err)
		}
	}
}

func TestAFailedRenameNamesOnlyTheOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	err := new(tool).writeOutput(t.Context(), path, true, func(io.Writer) error { return os.Mkdir(path, 0o700) })
	if err == nil || !strings.Contains(err.Error(), "cannot write") || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got %v", err)
	}
}
