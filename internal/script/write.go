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
	fields []schema.Field
	seats  int
	text   []byte
}

// NewWriter writes the settings, which must have Seats.
func NewWriter(dst io.Writer, format Format, s Settings, input *schema.Description) (*Writer, error) {
	w := &Writer{out: bufio.NewWriter(dst), input: input, fields: input.Fields(), seats: *s.Seats}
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
		encoding, _ := schema.AppendScalar(nil, schema.String, **text)
		out, _, _ := textField.AppendJSON(nil, encoding)
		return string(out)
	case name == "seats":
		return strconv.Itoa(*s.Seats)
	case name == "seed" && s.Seed != nil:
		seed := strconv.FormatUint(*s.Seed, 10)
		if len(seed) > schema.ExactDigits {
			return strconv.Quote(seed)
		}
		return seed
	}
	return ""
}

// Write writes one tick.
func (w *Writer) Write(row Row) error {
	var err error
	for seat := range w.seats {
		if err == nil && row.Present>>seat&1 != 0 {
			err = w.input.Check(row.Inputs[seat])
		}
	}
	if err == nil && w.table != nil {
		err = w.writeCells(row)
	} else if err == nil {
		err = w.writeObject(row)
	}
	if err != nil {
		return fmt.Errorf("tick %d: %w", row.Tick, err)
	}
	return nil
}

func (w *Writer) writeCells(row Row) (err error) {
	cells, size := []string{strconv.FormatInt(row.Tick, 10)}, 0
	var presence []string
	for seat := range w.seats {
		present, rest := row.Present>>seat&1 != 0, row.Inputs[seat]
		presence = append(presence, strconv.FormatBool(present))
		for _, f := range w.fields {
			if w.text = w.text[:0]; present {
				if w.text, rest, err = f.AppendJSON(w.text, rest); err != nil {
					return err
				}
			}
			cell := string(w.text)
			if (f.Kind == schema.Q16 || f.Kind == schema.Q32) && groupOrFraction.MatchString(cell) {
				cell += "0" // 1.1250 is not 1,125 in any locale
			}
			cells = append(cells, cell)
			if size += len(cell) + strings.Count(cell, `"`) + 16; size > maxLine {
				return errLong
			}
		}
	}
	return w.table.Write(append(cells, presence...))
}

func (w *Writer) writeObject(row Row) (err error) {
	out := fmt.Appendf(w.text[:0], `{"tick":%d,"inputs":[`, row.Tick)
	var absent []string
	for seat := range w.seats {
		if seat > 0 {
			out = append(out, ',')
		}
		if row.Present>>seat&1 == 0 {
			out, absent = append(out, "null"...), append(absent, strconv.Itoa(seat))
		} else if out, _, err = w.input.Root().AppendJSON(out, row.Inputs[seat]); err != nil {
			return err
		}
	}
	if len(absent) > 0 {
		out = append(append(out, `],"absent":[`...), strings.Join(absent, ",")...)
	}
	out = append(out, "]}\n"...)
	if w.text = out; len(w.text) > maxLine {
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
