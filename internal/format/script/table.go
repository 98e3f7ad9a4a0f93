package script

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/seats"
)

const (
	delimiters    = ",;\t|"
	settingPrefix = "match."
	freshCell     = "fresh" // in a present column, for a seat that has a new owner
	maxColumns    = 1 << 14 // as in Excel
)

var heading = regexp.MustCompile(`^(?:tick|present\d+|seat(\d{1,4})(?:[.\[].*)?)$`)

// table reads CSV.
type table struct {
	lines *lines
	numbers
	delimiter  rune
	header     []string
	headerLine int
	buffer     bufio.Reader
	titles     []title

	tick             *column
	fields, presence []column
}

// openTable takes a title, a setting or the header.
func (r *Reader) openTable(t *table, line string) error {
	if name, delimiter, found := findSetting(line); found {
		return t.readSetting(r, name, delimiter, line)
	}
	// The delimiter is the one that finds the most headings, so a line such as "sep=;" is not needed.
	most := 0
	for _, delimiter := range delimiters {
		cells, _ := t.split(line, delimiter) // a title need not be CSV
		headings, seats := countHeadings(cells)
		if headings > most {
			most = headings
			r.Seats = seats
			r.rows = t
			t.header = cells
			t.headerLine = t.lines.number
			t.delimiter = delimiter
			t.semicolons = delimiter == ';'
		}
	}
	if most == 0 {
		return t.skipTitle(line)
	}
	return nil
}

// countHeadings returns how many cells are headings, and how many seats they name. A lone cell that names no seat, such
// as "Tick", is a title and does not count.
func countHeadings(cells []string) (headings, seats int) {
	filled := 0
	for _, cell := range cells {
		if cell != "" {
			filled++
		}
		m := heading.FindStringSubmatch(loose(cell))
		if m == nil {
			continue
		}
		headings++
		if seat, err := strconv.Atoi(m[1]); err == nil {
			seats = max(seats, seat+1)
		}
	}
	if seats == 0 && filled <= 1 {
		return 0, 0
	}
	return headings, seats
}

func (t *table) readSetting(r *Reader, name, delimiter, line string) error {
	if delimiter == "" || !strings.Contains(delimiters, delimiter) {
		return fmt.Errorf("write a setting as two cells: %s%.40s, then its value", settingPrefix, name)
	}
	cells, err := t.split(line, rune(delimiter[0]))
	if err != nil {
		return err
	}
	cells = append(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), "")
	if len(cells) > 3 {
		return fmt.Errorf("the setting %.40s has several values; put the whole value in one cell", name)
	}
	kind := shape.String
	if name == "seats" || name == "seed" {
		kind = shape.Uint64
	}
	value, err := t.scalar(kind, cells[1])
	if err != nil {
		return at(t.lines.number, name, err)
	}
	return r.set(name, value)
}

// split returns the cells of one record, without the spaces around them.
func (t *table) split(record string, delimiter rune) ([]string, error) {
	record, count := unpad(record, byte(delimiter))
	if count > maxColumns {
		return nil, fmt.Errorf("there are more than %d columns", maxColumns)
	}
	t.buffer.Reset(strings.NewReader(record))
	in := csv.NewReader(&t.buffer)
	in.Comma = delimiter
	cells, err := in.Read()
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, at(t.lines.number, t.place(len(cells)),
			fmt.Errorf("%w; put the cell in quotes, and double the quotes inside it", fault.Err))
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, nil // the only other error is io.EOF, for an empty record
}

// unpad drops the spaces outside a cell's quotes, which encoding/csv refuses, and counts the cells.
func unpad(record string, delimiter byte) (_ string, cells int) {
	var out strings.Builder
	from, quoted := 0, false
	for i := range len(record) {
		if record[i] == '"' {
			quoted = !quoted
		} else if record[i] == delimiter && !quoted {
			out.WriteString(strings.TrimSpace(record[from:i]))
			out.WriteByte(delimiter)
			from, cells = i+1, cells+1
		}
	}
	out.WriteString(strings.TrimSpace(record[from:]))
	return out.String(), cells + 1
}

// record returns the cells of the next record, which spans lines while a quote is open.
func (t *table) record() (cells []string, line int, err error) {
	var text strings.Builder
	line = t.lines.number + 1
	quotes := 0
	for {
		part, err := t.lines.next()
		if quotes > 0 && (errors.Is(err, io.EOF) || text.Len()+len(part) > maxLine) {
			return nil, line, at(line, "", errors.New("a quote is never closed; close it, or see whether the file was cut"))
		}
		if err != nil {
			return nil, line, err
		}
		text.WriteString(part)
		quotes += strings.Count(part, `"`)
		if quotes%2 == 0 {
			cells, err = t.split(text.String(), t.delimiter)
			return cells, line, at(line, "", err)
		}
		text.WriteByte('\n')
	}
}

func (t *table) read(row *Row) (int, error) {
	for {
		cells, line, err := t.record()
		if err != nil {
			return line, err
		}
		empty := true
		for i, cell := range cells {
			if cell != "" && (i >= len(t.header) || t.header[i] == "") {
				return line, at(line, t.place(i),
					fmt.Errorf("%.40q has no heading; remove it, or quote a cell that holds the delimiter", cell))
			}
			empty = empty && (cell == "" || t.header[i][0] == '#')
		}
		if empty {
			continue
		}
		if index, err := t.parse(t.padded(cells), row); err != nil {
			return line, at(line, t.place(index), err)
		}
		return line, nil
	}
}

// padded adds the empty cells that a row may leave off its end.
func (t *table) padded(cells []string) []string {
	return append(cells, make([]string, max(len(t.header)-len(cells), 0))...)
}

// parse returns the column of any error.
func (t *table) parse(cells []string, row *Row) (index int, err error) {
	if i := t.tick.index; i >= 0 {
		text, err := t.scalar(shape.Int64, cells[i])
		if err == nil {
			row.Tick, err = parseTick(text)
		}
		if err != nil {
			return i, err
		}
	}
	row.reset(len(t.presence))
	if index, err := t.parsePresence(cells, row); err != nil {
		return index, err
	}
	size := 0
	for _, c := range t.fields {
		before := len(row.Inputs[c.seat])
		if row.Present.Has(c.seat) {
			row.Inputs[c.seat], err = t.appendCell(row.Inputs[c.seat], c.field, cells[c.index])
		} else if cells[c.index] != "" {
			err = fmt.Errorf("an absent seat has no input; empty the cell, or set present%d to true", c.seat)
		}
		size += len(row.Inputs[c.seat]) - before
		err = errors.Join(err, checkSize(size))
		if err != nil {
			return c.index, err
		}
	}
	return 0, nil
}

// parsePresence fills in the seats that are present and those that are fresh. It returns the column of any error.
func (t *table) parsePresence(cells []string, row *Row) (index int, err error) {
	var present, fresh seats.Bitmap
	for _, c := range t.presence {
		switch {
		case c.index < 0:
			present.Add(c.seat)
		case strings.EqualFold(cells[c.index], freshCell):
			present.Add(c.seat)
			fresh.Add(c.seat)
		default:
			value, err := truth(cells[c.index])
			if err != nil {
				return c.index, fmt.Errorf("%w; for a new owner's first tick, write %s", err, freshCell)
			}
			if value != "false" {
				present.Add(c.seat)
			}
		}
	}
	row.Present, row.Fresh = present.Set(), fresh.Set()
	return 0, nil
}
