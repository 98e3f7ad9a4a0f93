package script

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/jsonconv"
)

// column is a column that the game's input allows, whether or not the file has it.
type column struct {
	name  string
	seat  int
	field jsonconv.Field
	index int // in the file, or -1
}

// columnsOf returns the tick, then each seat's fields, then each seat's presence.
func columnsOf(fields []jsonconv.Field, seats int) []column {
	columns := []column{{name: "tick", index: -1}}
	for seat := range seats {
		for _, f := range fields {
			columns = append(columns, column{"seat" + strconv.Itoa(seat) + f.Path, seat, f, -1})
		}
	}
	for seat := range seats {
		columns = append(columns, column{name: "present" + strconv.Itoa(seat), seat: seat, index: -1})
	}
	return columns
}

// loose drops the differences between names that people do not mean.
func loose(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (t *table) bind(input *schema.Description, seats int) error {
	columns := columnsOf(jsonconv.Fields(input.Graph), seats)
	t.tick = &columns[0]
	t.fields = columns[1 : len(columns)-seats]
	t.presence = columns[len(columns)-seats:]
	exact, near := map[string]*column{}, map[string][]*column{}
	for i := range columns {
		c := &columns[i]
		exact[c.name] = c
		near[loose(c.name)] = append(near[loose(c.name)], c)
	}
	for i, name := range t.header {
		found := near[loose(name)]
		if c := exact[name]; c != nil {
			found = []*column{c}
		}
		var err error
		switch {
		case name == "", strings.HasPrefix(name, "#"):
		case len(found) == 0:
			err = fmt.Errorf("there is no such column; there are tick, %s to %s, and present0 to present%d; begin a column of notes with #",
				t.fields[0].name, t.fields[len(t.fields)-1].name, seats-1)
		case len(found) > 1:
			err = fmt.Errorf("it could be %s or %s; spell it as one of them", found[0].name, found[1].name)
		case found[0].index >= 0:
			err = errors.New("it repeats " + t.place(found[0].index) + "; keep one")
		default:
			found[0].index = i
		}
		if err != nil {
			return at(t.headerLine, t.place(i), err)
		}
	}
	for _, c := range t.fields {
		if c.index < 0 {
			return at(t.headerLine, "", fmt.Errorf("the column %s is missing; add it", c.name))
		}
	}
	return t.checkTitles()
}

// place names a column by its letters, as a spreadsheet does, and by its heading.
func (t *table) place(index int) string {
	letters := ""
	for i := index + 1; i > 0; i = (i - 1) / 26 {
		letters = string(rune('A'+(i-1)%26)) + letters
	}
	if index >= len(t.header) || t.header[index] == "" {
		return "column " + letters
	}
	return fmt.Sprintf("column %s %.60q", letters, t.header[index])
}
