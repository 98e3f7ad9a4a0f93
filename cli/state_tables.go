package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/kernel"
)

// A kernel.Table is encoded as these three slices, in this order. A file has no names of types, so they are how a table is known.
const (
	itemsField       = "Items"
	generationsField = "generations"
	freeField        = "free"
)

// maxTables bounds the memory that a file can claim. Any further tables are printed as they are stored.
const maxTables = 1 << 18

// stateTable is one kernel.Table of a state.
type stateTable struct {
	generations []uint32 // by slot; odd while the slot is in use
	// announced says that the table's own line has been printed, and nextSlot is past the last slot whose line has.
	announced bool
	nextSlot  int
}

// entity returns the entity in a slot, or 0 if the slot is vacant.
func (t *stateTable) entity(slot int) kernel.Entity {
	if slot < 0 || slot >= len(t.generations) || t.generations[slot]%2 == 0 {
		return 0
	}
	return kernel.Entity(t.generations[slot])<<32 | kernel.Entity(slot)
}

func (t *stateTable) size() string {
	live := 0
	for _, generation := range t.generations {
		live += int(generation % 2)
	}
	switch live {
	case 0:
		return "no entities"
	case 1:
		return "1 entity"
	}
	return fmt.Sprintf("%d entities", live)
}

// stateTables holds tables by what precedes the names of their fields in a path, such as "Squads[2].Units.".
type stateTables map[string]*stateTable

// tableFinder is given a state's leaves in order, and finds its tables. That takes a walk of its own, since the generations that
// say which slots are in use come after the items.
type tableFinder struct {
	tables   stateTables
	previous string // the path of the last leaf

	// The candidate is a struct whose items and generations have just been seen.
	candidate *stateTable
	prefix    string
}

func (f *tableFinder) visit(leaf schema.Leaf) {
	start := strings.LastIndexByte(leaf.Path, '.') + 1
	prefix := leaf.Path[:start]
	field, _, _ := strings.Cut(leaf.Path[start:], "[")
	if field == generationsField && isWithin(f.previous, prefix+itemsField) {
		f.candidate, f.prefix = &stateTable{}, prefix
	}
	f.previous = leaf.Path
	if f.candidate == nil {
		return
	}
	switch {
	case prefix == f.prefix && field == generationsField && leaf.Kind == shape.Uint32:
		generation, _ := strconv.ParseUint(leaf.Text, 10, 32) // The text of a uint32 always parses.
		f.candidate.generations = append(f.candidate.generations, uint32(generation))
		return
	case prefix == f.prefix && field == generationsField && leaf.Kind == shape.Slice:
		return // No slot has ever been used.
	case prefix == f.prefix && field == freeField && len(f.tables) < maxTables:
		f.tables[prefix] = f.candidate
	}
	f.candidate = nil
}

// isWithin reports whether a path leads to a field or into one of its elements.
func isWithin(path, field string) bool { return path == field || strings.HasPrefix(path, field+"[") }

// introduce returns the lines for the tables and entities that begin at a leaf. It also reports whether the leaf itself is shown,
// which it is not if it lies in a vacant slot or in a table's own records.
func (tables stateTables) introduce(path string) (lines []string, shown bool) {
	for start := range len(path) {
		if start > 0 && path[start-1] != '.' {
			continue
		}
		prefix := path[:start]
		table := tables[prefix]
		if table == nil {
			continue
		}
		if !table.announced {
			table.announced = true
			name := cmp.Or(strings.TrimSuffix(prefix, "."), "the state")
			lines = append(lines, name+" has "+table.size())
		}
		index, inItems := strings.CutPrefix(path[start:], itemsField+"[")
		index, _, _ = strings.Cut(index, "]")
		slot, err := strconv.Atoi(index)
		if !inItems || err != nil || table.entity(slot) == 0 {
			return lines, false
		}
		if slot >= table.nextSlot {
			table.nextSlot = slot + 1
			lines = append(lines, fmt.Sprintf("%s%s[%d] is %v", prefix, itemsField, slot, table.entity(slot)))
		}
	}
	return lines, true
}
