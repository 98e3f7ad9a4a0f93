// Package replaydir finds the replays in a folder, alike for the tool and for golden tests.
package replaydir

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// Extension ends the name of a replay.
const Extension = ".replay"

// HasExtension reports whether path ends in Extension, in any letter case.
func HasExtension(path string) bool { return strings.EqualFold(filepath.Ext(path), Extension) }

// Walk calls visit for each replay beneath dir, in the order of their names, and with an error for each folder that
// cannot be read. It stops at the first error that visit returns.
func Walk(dir string, visit func(path string, err error) error) error {
	// The separator makes the walk follow a dir that is a link.
	return filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || isReplay(entry) {
			return visit(path, err)
		}
		return nil
	})
}

func isReplay(entry fs.DirEntry) bool {
	// In an archive or on a foreign disk, macOS keeps the attributes of NAME in a file ._NAME.
	return !entry.IsDir() && HasExtension(entry.Name()) && !strings.HasPrefix(entry.Name(), "._")
}
