// Package page writes the report of a desync as one self-contained HTML file.
package page

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
)

// Page is what the report shows. Any string may come from a game or a player, so all of them are escaped.
type Page struct {
	Match    string   // the game, its version and its mode
	Headline string   // the tick and the system
	Verdict  []string // the kind of fault, and what could not be done
	Peers    []Peer
	Ticks    []Tick // the timeline's columns
	Seats    []string
	Inputs   []Inputs
	Systems  []System
	Fields   []Field
	Lacks    []string
	Source   *Source // nil if none was searched
}

// Peer is one side of the desync.
type Peer struct {
	Name                  string
	Suspect               bool
	Go, Platform, Program string
	Hashes                []Hash // one for each of Page.Ticks
}

// Tick is a column of the timeline.
type Tick struct {
	Label    string
	Labeled  bool // the label is drawn, rather than only shown on hover
	FirstBad bool
}

// Hash is a peer's result for one tick.
type Hash struct {
	Standing Standing
	Text     string
}

// Standing is how a hash compares with those of the other peers. The values are classes of the style sheet.
type Standing string

// The standings.
const (
	Agrees  Standing = "agrees"  // with the others
	Differs Standing = "differs" // from some peer, and this one is not cleared
	Cleared Standing = "cleared" // the peers differ, and others are the suspects
	Unsure  Standing = "unsure"  // none differs, but some peer has no hash
	Missing Standing = "missing"
)

// Inputs is a row of the table of inputs.
type Inputs struct {
	Label    string
	FirstBad bool
	Seats    []string
}

// System is a marked part of the first bad tick.
type System struct {
	Name   string
	Blamed bool
}

// Field is a row of the diff.
type Field struct {
	Path   string   `json:"path"`
	Values []string `json:"values"` // one for each of Page.Peers; empty where it is not known
}

// Source is the code that can have caused the desync.
type Source struct {
	Warnings []string
	Groups   []Group
}

// Group is the code for some fields.
type Group struct {
	Title    string
	Excerpts []Excerpt // the most suspect first
	More     int       // how many further ones are left out
}

// Excerpt is one suspect line with those around it.
type Excerpt struct {
	Position string // file and line
	Function string
	Label    string // why it is listed, in a word
	Alarming bool   // it is more than a write
	Message  string
	Callers  string
	Open     bool // the code is shown without a click
	Code     []Code
}

// Code is a line of an excerpt.
type Code struct {
	Number  int
	Text    string
	Suspect bool
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string

	layout = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(markup)) })
)

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	// A browser hashes text after turning CRLF, which a checkout on Windows may bring, into LF.
	css := strings.ReplaceAll(style, "\r\n", "\n")
	js := strings.ReplaceAll(script, "\r\n", "\n")
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'" +
		"; style-src " + allow(css) +
		"; script-src " + allow(js) +
		"; require-trusted-types-for 'script'"
	return layout().Execute(w, struct {
		*Page
		Policy string
		Style  template.CSS
		Script template.JS
	}{p, policy, template.CSS(css), template.JS(js)})
}

// allow returns the source expression that admits one inline text and no other.
func allow(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
