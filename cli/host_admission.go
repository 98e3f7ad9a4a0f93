package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/atomicfile"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replays"
)

const (
	maxKeysFile   = 16 << 20
	byteOrderMark = "\uFEFF"
)

// keyList has the keys that may connect, each with its player's name if that is known.
type keyList map[quicnet.Fingerprint]string

// loadKeys reads a list of fingerprints. Each begins a line, and may be followed by a name. A # begins a comment.
func loadKeys(ctx context.Context, path string) (keyList, error) {
	data, err := readFile(ctx, path, "file of fingerprints", maxKeysFile)
	if err != nil {
		return nil, err
	}
	keys := keyList{}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		line, _, _ = strings.Cut(strings.TrimPrefix(line, byteOrderMark), "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		key, err := quicnet.ParseFingerprint(words[0])
		if err != nil {
			// The line is not quoted, because the file may be a secret key that was named by mistake.
			return nil, fmt.Errorf("%s: line %d does not begin with a fingerprint; write what the key command prints, in UTF-8", oneLine(path), number)
		}
		keys[key] = cmp.Or(clip(strings.Join(words[1:], " "), replays.MaxName), keys[key])
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no fingerprint, so nobody could join; add what the key command prints for each player", oneLine(path))
	}
	return keys, nil
}

// loadOrCreateToken reads a secret of one line. If there is no such file it makes one, which only the user can read.
func loadOrCreateToken(ctx context.Context, path string) (string, error) {
	if !exists(path) {
		if err := createToken(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", writeError(path, err)
		}
	}
	data, err := readFile(ctx, path, "file with a token", quicnet.MaxTicketText)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), byteOrderMark))
	if token == "" || !utf8.ValidString(token) || strings.ContainsFunc(token, unicode.IsControl) {
		return "", fmt.Errorf("%s does not hold one line of UTF-8 text; write a token in it, or remove it to get a random one", oneLine(path))
	}
	return token, nil
}

func createToken(path string) error {
	file, err := atomicfile.New(filepath.Dir(path), 0o600)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := fmt.Fprintln(file, rand.Text()); err != nil {
		return err
	}
	return file.Publish(path)
}

// tokenMatches reports whether a client may come in. A server with no token asks for none.
func tokenMatches(want, got string) bool {
	return want == "" || subtle.ConstantTimeCompare([]byte(want), []byte(got)) == 1
}
