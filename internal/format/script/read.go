package script

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/isotick/isotick/internal/schema"
)

// Reader reads a script a tick at a time. It tells the format from the text.
type Reader struct {
	Settings Settings
	// Seats is how many the header or the first tick has inputs for.
	Seats int

	lines        *lines
	rows         rowReader
	line         int            // where the last row began, and before the first row the header
	header       int            // the line of the header, or of the first tick if the format has none
	settingLines map[string]int // of the settings that the script gives; 0 for one that was overridden
	next         int64
	started      bool
}

// rowReader is the part of a Reader that differs by format.
type rowReader interface {
	bind(input *schema.Description, seats int) error
	// read leaves row.Tick alone if the script does not number its ticks.
	read(row *Row) (line int, err error)
}

// maxPreamble is how many lines with text may come before the first tick.
const maxPreamble = 100

// NewReader reads up to the first tick. decimal is the file's decimal mark, or 0 if that is not known.
func NewReader(src io.Reader, decimal rune) (*Reader, error) {
	r := &Reader{lines: newLines(src), settingLines: map[string]int{}}
	t := &table{lines: r.lines, numbers: numbers{decimal: decimal}}
	seen := 0
	for seen < maxPreamble {
		line, err := r.lines.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		switch text := strings.TrimSpace(line); {
		case strings.Trim(text, delimiters+` "`) == "":
			continue
		case comment.MatchString(text):
		case objectStart.MatchString(text):
			err = r.openObjects(text)
		case strings.HasPrefix(text, "PK\x03\x04"), strings.HasPrefix(text, "ISOTREPL"):
			err = errors.New("it is a workbook or a replay, not a script; save or export it as CSV")
		default:
			err = r.openTable(t, line)
		}
		seen++
		if err != nil {
			return nil, at(r.lines.number, "", err)
		}
		if r.rows != nil {
			r.header, r.line = r.lines.number, r.lines.number
			return r, nil
		}
	}
	const noTicks = `it has no ticks under a header such as tick,seat0,seat1, and no line such as {"tick":0,"inputs":[0,0]}`
	if seen == maxPreamble {
		return nil, at(r.lines.number, "", fmt.Errorf("%s, in its first %d lines of text", noTicks, maxPreamble))
	}
	return nil, at(max(r.lines.number, 1), "", errors.New("the script ends here, and "+noTicks))
}

// set takes a setting from the line that was last read.
func (r *Reader) set(name, value string) error {
	r.settingLines[name] = r.lines.number
	return r.Settings.set(name, value)
}

// Override replaces the script's settings with those that s gives.
func (r *Reader) Override(s Settings) {
	r.Settings = s.Over(r.Settings)
	for _, name := range settingNames {
		if s.has(name) {
			r.settingLines[name] = 0
		}
	}
}

// AtSetting places an error at the line of a setting, or at the header if the script lacks it. An error about a setting
// that was overridden has no place in the script.
func (r *Reader) AtSetting(name string, err error) error {
	line, given := r.settingLines[name]
	switch {
	case !given:
		return at(r.header, "", err)
	case line == 0:
		return err
	}
	return at(line, name, err)
}

// atMatch places an error that any of the match's settings may have caused.
func (r *Reader) atMatch(err error) error {
	var places []string
	for _, name := range []string{"seats", "seed", "options"} {
		if line := r.settingLines[name]; line > 0 {
			places = append(places, fmt.Sprintf("the %s on line %d", name, line))
		}
	}
	if len(places) > 0 {
		err = fmt.Errorf("%w; see %s", err, strings.Join(places, " and "))
	}
	return at(r.header, "", fmt.Errorf("the match cannot begin: %w", err))
}

// at gives err a place, unless it has one.
func at(line int, column string, err error) error {
	if _, placed := errors.AsType[*Error](err); placed || err == nil {
		return err
	}
	return &Error{line, column, err}
}

// Bind says what the game takes. It comes before the first Next.
func (r *Reader) Bind(input *schema.Description, seats int) error { return r.rows.bind(input, seats) }

// Line returns where the last row began.
func (r *Reader) Line() int { return r.line }

// Next reads the next tick, or returns io.EOF. If ticks are not numbered, the first is row.Tick as it is passed in.
// Tick numbers may not skip, so a script cannot ask for more work than its length.
func (r *Reader) Next(row *Row) error {
	if r.started {
		row.Tick = r.next
	}
	line, err := r.rows.read(row)
	if err != nil {
		return err
	}
	r.line = line
	const remedy = "renumber the ticks, or leave the numbers out"
	switch {
	case row.Tick < 0 || row.Tick > 1<<62:
		err = fmt.Errorf("%d is out of range; ticks count from 0", row.Tick)
	case !r.started || row.Tick == r.next:
		r.started, r.next = true, row.Tick+1
	case row.Tick == r.next-1:
		err = fmt.Errorf("tick %d comes twice; %s", row.Tick, remedy)
	default:
		err = fmt.Errorf("tick %d follows tick %d, and each tick needs a row, in order; %s", row.Tick, r.next-1, remedy)
	}
	return at(r.line, "tick", err)
}

// reset empties the inputs and keeps their memory.
func (row *Row) reset(count int) {
	if len(row.Inputs) != count {
		row.Inputs = make([][]byte, count)
	}
	for seat := range row.Inputs {
		row.Inputs[seat] = row.Inputs[seat][:0]
	}
}

// checkSize refuses a tick whose inputs take too many bytes together.
func checkSize(size int) error {
	if size > maxLine {
		return errLong
	}
	return nil
}
