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

	lines   *lines
	rows    rowReader
	line    int // where the last row began
	next    int64
	started bool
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
	r := &Reader{lines: newLines(src)}
	t := &table{lines: r.lines, numbers: numbers{decimal: decimal}}
	for seen := 0; seen < maxPreamble; {
		line, err := r.lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch text := strings.TrimSpace(line); {
		case strings.Trim(text, delimiters+` "`) == "":
			continue
		case objectStart.MatchString(text):
			err = r.openObjects(text)
		case strings.HasPrefix(text, "PK\x03\x04"), strings.HasPrefix(text, "ISOTREPL"):
			return nil, errors.New("it is a workbook or a replay, not a script; save or export it as CSV")
		default:
			err = r.openTable(t, line)
		}
		if seen++; err != nil {
			return nil, at(r.lines.number, "", err)
		} else if r.rows != nil {
			return r, nil
		}
	}
	return nil, errors.New(`it has no ticks under a header such as tick,seat0,seat1, and no line such as {"tick":0,"inputs":[0,0]}`)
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
// They may not skip, so a script cannot ask for more work than its length.
func (r *Reader) Next(row *Row) (err error) {
	if r.started {
		row.Tick = r.next
	}
	if r.line, err = r.rows.read(row); err != nil {
		return err
	}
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
func (row *Row) reset(seats int) {
	if len(row.Inputs) != seats {
		row.Inputs = make([][]byte, seats)
	}
	for seat := range row.Inputs {
		row.Inputs[seat] = row.Inputs[seat][:0]
	}
	row.Present = ^uint64(0) >> (64 - seats)
}

func (row *Row) checkSize() error {
	size := 0
	for _, input := range row.Inputs {
		size += len(input)
	}
	if size > maxLine {
		return errLong
	}
	return nil
}
