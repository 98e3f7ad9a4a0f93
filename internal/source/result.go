package source

import (
	"os"
	"path/filepath"
	"strings"
)

// Result is what the source adds to a report.
type Result struct {
	Build    Build    `json:"build"`
	Warnings []string `json:"warnings"` // why the lines may be wrong or too few, a sentence each
	Fields   []Field  `json:"fields"`
}

// Build says whether the source is that of the peers' builds.
type Build string

// The answers.
const (
	Same    Build = "same"
	Differs Build = "differs"
	Unknown Build = "unknown"
)

// Field holds the lines for some of a report's fields, which all have the same ones.
type Field struct {
	Paths []string `json:"paths"` // without their indexes and keys, such as "Units[].Pos.X"; "" is the whole state
	// Systems are those that were searched. With none, all of Step was.
	Systems []string `json:"systems"`
	Lines   []Line   `json:"lines"` // the most suspect first
	More    int      `json:"more"`  // how many further lines are left out
}

// Line is a line of the game.
type Line struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Code     string   `json:"code"`
	Function string   `json:"function"`
	Kind     Kind     `json:"kind"`
	Rule     string   `json:"rule,omitempty"` // of a finding
	Message  string   `json:"message"`
	Systems  []string `json:"systems,omitempty"` // under which it can run
	Callers  []string `json:"callers,omitempty"` // one chain of calls that leads to it, as file:line, the innermost first
}

// Kind is why a line is listed.
type Kind string

// The kinds, in the order in which they are listed.
const (
	Finding Kind = "finding" // of the analyzer
	Hazard  Kind = "hazard"  // it involves scratch, const data or shared memory
	Write   Kind = "write"
)

// Excerpt returns the code around a line, and the number of its first line.
func (t *Tree) Excerpt(file string, line, around int) (code []string, first int) {
	if _, read := t.files[file]; !read {
		data, _ := os.ReadFile(file) // a //line directive may name a file that is not there, whose code is then empty
		t.files[file] = strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"), "\n")
	}
	lines := t.files[file]
	if line < 1 || line > len(lines) {
		return nil, line
	}
	first = max(line-around, 1)
	return lines[first-1 : min(line+around, len(lines))], first
}

// NearPath shortens the path of a file beneath the current folder.
func NearPath(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}
