package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A line above the header that is no setting is skipped only if it can be nothing but a title. Were a tick or a
// misspelled setting skipped, another match would be played than the one that was meant, and nobody told.

const (
	// maxTitle bounds the memory of the titles, which are kept until the header is bound.
	maxTitle    = 64 << 10
	titleRemedy = "if the line is a title, begin it with //"
)

var (
	note = regexp.MustCompile(`^[\s",;|]*#`)
	// comment matches a line that is skipped whatever else it holds, and the hint that some spreadsheets write.
	comment = regexp.MustCompile(`(?i)^[\s",;|]*(//|sep=.?[\s",;|]*$)`)
	// labelled captures the words that begin a line, the mark that follows them, and the value after that.
	labelled = regexp.MustCompile(`(?i)^[\s\pZ"',;|{]*(?:match` + gap + `)?(\pL[\pL\pZ._-]*?)["'\pZ]*([,;\t|:=])[\s\pZ,;|]*(` +
		`[^\s\pZ,;|].*?)[\s\pZ,;|]*$`)
	// numbered captures a word that only a number follows.
	numbered   = regexp.MustCompile(`(?i)^[\s\pZ",;|]*(?:match` + gap + `)?(\pL+)\pZ+\d+[\s",;|]*$`)
	word       = regexp.MustCompile(`\pL+`)
	jsonMember = regexp.MustCompile(`(?i)(tick|inputs|absent|fresh)["']\s*:`)
	number     = regexp.MustCompile(`^[-+\x{2212}]?(0[xX][[:xdigit:]]+|0[bB][01]+|(\d+([.,'’]\d{3})*[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?)$`)

	errAboveHeader = errors.New("it could be a tick, but no header comes before it; put a header such as seat0,seat1 above the first tick; " +
		titleRemedy)
)

// title is a line that was skipped.
type title struct {
	line int
	text string
}

// skipTitle refuses a line that could be a tick or a setting in any game.
func (t *table) skipTitle(line string) error {
	if note.MatchString(line) {
		return checkNote(line)
	}
	if len(line) > maxTitle {
		return fmt.Errorf("it is no setting and no header, and is too long for a title; %s", titleRemedy)
	}
	if jsonMember.MatchString(line) {
		return errors.New("it could be a tick, but is not a JSON object; write one whole object on each line; " + titleRemedy)
	}
	if name, found := unknownSetting(line); found {
		return errNoSetting(name)
	}
	if t.holdsValue(line) {
		return errAboveHeader
	}
	t.titles = append(t.titles, title{t.lines.number, line})
	return nil
}

// checkNote refuses a misspelled setting after a #, because one that is spelled right counts there too.
func checkNote(line string) error {
	m := labelled.FindStringSubmatch(strings.TrimLeft(line, "# \t\""))
	if m != nil && resemblesSetting(m[1]) {
		return errNoSetting(m[1])
	}
	return nil
}

func errNoSetting(name string) error {
	return fmt.Errorf("it could be a setting, but there is no setting %.40q; the settings are %s; %s",
		name, strings.Join(settingNames, ", "), titleRemedy)
}

// checkTitles refuses a title that is also a valid tick of this game, as it can be if the inputs are text.
func (t *table) checkTitles() error {
	for _, title := range t.titles {
		cells, err := t.split(title.text, t.delimiter)
		if err != nil {
			continue
		}
		if _, err := t.parse(t.padded(cells), new(Row)); err == nil {
			return at(title.line, "", errAboveHeader)
		}
	}
	t.titles = nil
	return nil
}

// unknownSetting returns the name on a line that has the form of a setting.
func unknownSetting(line string) (name string, found bool) {
	if m := numbered.FindStringSubmatch(line); m != nil {
		return m[1], resembles(m[1], "seed") || resembles(m[1], "seats")
	}
	m := labelled.FindStringSubmatch(line)
	if m == nil {
		return "", false
	}
	name, mark, value := m[1], m[2], m[3]
	words := word.FindAllString(name, -1)
	oneValue := !strings.ContainsAny(value, " "+delimiters)
	quotedPhrase := strings.Count(value, `"`)%2 == 1 // the mark is inside a cell
	switch {
	case resemblesSetting(words[len(words)-1]): // "sead: 7", "Game options,big map"
		return name, true
	case !oneValue || quotedPhrase:
		return "", false
	case slices.ContainsFunc(words, resemblesSetting): // "Game name,duel"
		return name, true
	}
	oneWord := !strings.Contains(name, " ") && !isValue(name)
	return name, oneWord && mark != ":" // "map,cave", "rng=7"
}

func resemblesSetting(word string) bool {
	return slices.ContainsFunc(settingNames, func(name string) bool { return resembles(word, name) })
}

// resembles reports whether a word is a name, perhaps with a slip of the hand after its first letter.
func resembles(word, name string) bool {
	a, b := []rune(strings.ToLower(word)), []rune(name)
	slips := 1 + len(b)/7
	return a[0] == b[0] && withinEdits(a[1:], b[1:], slips)
}

// withinEdits reports whether so many insertions, deletions, replacements and swaps of neighbours turn a into b.
func withinEdits(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	if swapped && withinEdits(a[2:], b[2:], edits-1) {
		return true
	}
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1)
}

// holdsValue reports whether any cell of a line is a value, whichever delimiter the header turns out to have.
func (t *table) holdsValue(line string) bool {
	for _, delimiter := range delimiters {
		cells, err := t.split(line, delimiter)
		if err != nil { // a stray quote must not hide a tick
			cells = strings.Split(strings.ReplaceAll(line, `"`, ""), string(delimiter))
		}
		if slices.ContainsFunc(cells, isValue) {
			return true
		}
	}
	return false
}

// isValue reports whether a cell holds a boolean, JSON or only numbers.
func isValue(cell string) bool {
	if _, err := truth(strings.TrimSpace(cell)); err == nil || json.Valid([]byte(cell)) {
		return true
	}
	parts := strings.Fields(cell)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !number.MatchString(part) })
}
