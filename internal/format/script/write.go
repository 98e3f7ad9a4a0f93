package script

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/jsonconv"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/seats"
)

// Format is a kind of script.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// Writer writes a script a tick at a time.
type Writer struct {
	out    *bufio.Writer
	table  *csv.Writer // nil for JSON Lines
	input  *schema.Description
	fields []jsonconv.Field
	seats  int
	text   []byte
}

// NewWriter writes the settings, which must have Seats.
func NewWriter(dst io.Writer, format Format, s Settings, input *schema.Description) (*Writer, error) {
	w := &Writer{out: bufio.NewWriter(dst), input: input, fields: jsonconv.Fields(input.Graph), seats: *s.Seats}
	var rows [][]string
	var members []string
	for _, name := range settingNames {
		value := s.json(name)
		if value == "" {
			continue
		}
		members = append(members, strconv.Quote(name)+":"+value)
		if text := s.texts()[name]; text != nil && plainText.MatchString(**text) {
			value = **text
		}
		rows = append(rows, []string{settingPrefix + name, value})
	}
	if format == JSONLines {
		_, err := fmt.Fprintf(w.out, "{%s}\n", strings.Join(members, ","))
		return w, err
	}
	var header []string
	for _, c := range columnsOf(w.fields, w.seats) {
		header = append(header, c.name)
	}
	w.table = csv.NewWriter(w.out)
	return w, w.table.WriteAll(append(rows, header))
}

// plainText is a JSON object that a spreadsheet leaves alone, so options need no second layer of quotes.
var plainText = regexp.MustCompile(`^\{[ -:<-~]*\}$`)

// json returns "" for a setting that is not there.
func (s *Settings) json(name string) string {
	switch text := s.texts()[name]; {
	case text != nil && *text != nil:
		// Neither can fail on a string.
		encoding, _ := jsonconv.AppendScalar(nil, shape.String, **text)
		out, _, _ := textField.AppendJSON(nil, encoding)
		return string(out)
	case name == "seats":
		return strconv.Itoa(*s.Seats)
	case name == "seed" && s.Seed != nil:
		seed := strconv.FormatUint(*s.Seed, 10)
		if len(seed) > jsonconv.ExactDigits {
			return strconv.Quote(seed)
		}
		return seed
	}
	return ""
}

// TooWide reports whether the script has more columns than a spreadsheet or a Reader takes.
func (w *Writer) TooWide() bool { return w.table != nil && 1+w.seats*(len(w.fields)+1) > maxColumns }

// Write writes one tick.
func (w *Writer) Write(row Row) error {
	if err := w.write(row); err != nil {
		return fmt.Errorf("tick %d: %w", row.Tick, err)
	}
	return nil
}

func (w *Writer) write(row Row) error {
	for seat := range w.seats {
		if !row.Present.Has(seat) {
			continue
		}
		if err := w.input.Check(row.Inputs[seat]); err != nil {
			return err
		}
	}
	if w.table != nil {
		return w.writeCells(row)
	}
	return w.writeObject(row)
}

func (w *Writer) writeCells(row Row) (err error) {
	cells, size := []string{strconv.FormatInt(row.Tick, 10)}, 0
	var presence []string
	for seat := range w.seats {
		present, rest := row.Present.Has(seat), row.Inputs[seat]
		presence = append(presence, presenceCell(row, seat))
		for _, f := range w.fields {
			w.text = w.text[:0]
			if present {
				w.text, rest, err = f.AppendJSON(w.text, rest)
				if err != nil {
					return err
				}
			}
			cell := string(w.text)
			if (f.Kind == shape.Q16 || f.Kind == shape.Q32) && groupOrFraction.MatchString(cell) {
				cell += "0" // 1.1250 is not 1,125 in any locale
			}
			cells = append(cells, cell)
			size += len(cell) + strings.Count(cell, `"`) + 16 // CSV doubles each quote; 16 is room for the rest of the syntax
			if size > maxLine {
				return errLong
			}
		}
	}
	return w.table.Write(append(cells, presence...))
}

func presenceCell(row Row, seat int) string {
	if row.Fresh.Has(seat) {
		return freshCell
	}
	return strconv.FormatBool(row.Present.Has(seat))
}

// appendSeats ends an array of a tick's object, and begins one of seat numbers. It appends nothing for no seats.
func appendSeats(out []byte, name string, listed seats.Set) []byte {
	separator := `],"` + name + `":[`
	for seat := range listed.All() {
		out = strconv.AppendInt(append(out, separator...), int64(seat), 10)
		separator = ","
	}
	return out
}

func (w *Writer) writeObject(row Row) (err error) {
	out := fmt.Appendf(w.text[:0], `{"tick":%d,"inputs":[`, row.Tick)
	for seat := range w.seats {
		if seat > 0 {
			out = append(out, ',')
		}
		if !row.Present.Has(seat) {
			out = append(out, "null"...)
			continue
		}
		out, _, err = jsonconv.Root(w.input.Graph).AppendJSON(out, row.Inputs[seat])
		if err != nil {
			return err
		}
	}
	out = appendSeats(out, "absent", seats.First(w.seats).Difference(row.Present))
	out = appendSeats(out, "fresh", row.Fresh)
	out = append(out, "]}\n"...)
	w.text = out
	if len(w.text) > maxLine {
		return errLong
	}
	_, err = w.out.Write(w.text)
	return err
}

// Flush ends the script.
func (w *Writer) Flush() error {
	if w.table == nil {
		return w.out.Flush()
	}
	w.table.Flush()
	return errors.Join(w.table.Error(), w.out.Flush())
}
