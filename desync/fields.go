package desync

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/snapshot"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

const (
	// maxVariants bounds the distinct values that are compared, since each is compared with every other.
	maxVariants = 8
	notCompared = "(not compared)"
	endedPath   = "(ended)"
)

// held is one peer's encoding of a value.
type held struct {
	peer peer.ID
	data []byte
}

// compare lists where the peers' values differ, at most limit places.
func compare(d *schema.Description, values []held, limit int) (diffs []Diff, more bool, err error) {
	var variants [][]byte
	variant := make([]int, len(values))
	for i, v := range values {
		variant[i] = slices.IndexFunc(variants, func(data []byte) bool { return bytes.Equal(data, v.data) })
		if variant[i] < 0 && len(variants) < maxVariants {
			variant[i], variants = len(variants), append(variants, v.data)
		}
		more = more || variant[i] < 0
	}
	// Where two variants differ, a third differs from one of them, there or above, so the pairs give every value.
	var paths []string
	texts := map[string]*[maxVariants]string{}
	for j := range variants {
		for i := range j {
			found, err := schema.Diff(d, variants[i], variants[j], limit+1)
			if err != nil {
				return nil, false, err
			}
			for _, f := range found {
				if texts[f.Path] == nil {
					texts[f.Path], paths = new([maxVariants]string), append(paths, f.Path)
				}
				// A long value is shown where it differs, so keep each as it stands against the earliest.
				t := texts[f.Path]
				t[i], t[j] = cmp.Or(t[i], f.A), cmp.Or(t[j], f.B)
			}
		}
	}
	for _, path := range paths[:min(len(paths), limit)] {
		diff := Diff{Path: path}
		for i, v := range values {
			diff.Values = append(diff.Values, Value{v.peer, textAt(texts, path, variant[i])})
		}
		diffs = append(diffs, diff)
	}
	return diffs, more || len(paths) > limit, nil
}

func textAt(texts map[string]*[maxVariants]string, path string, variant int) string {
	if variant < 0 {
		return notCompared
	}
	if text := texts[path][variant]; text != "" {
		return text
	}
	for outer := range above(path) {
		if t := texts[outer]; t != nil && (t[variant] == schema.Absent || t[variant] == "nil") {
			return schema.Absent
		}
	}
	return notCompared
}

// above yields the paths of all that holds a place.
func above(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if (i == 0 || path[i] == '.' || path[i] == '[') && !yield(path[:i]) {
				return
			}
		}
	}
}

// isLength tells a slice's length, which says nothing of its elements, from a whole value.
func isLength(text string) bool { return strings.HasPrefix(text, "length ") }

// unequal returns a Diff of the values, unless they are all the same.
func unequal(path string, values []Value) []Diff {
	if !slices.ContainsFunc(values, func(v Value) bool { return v.Text != values[0].Text }) {
		return nil
	}
	return []Diff{{Path: path, Values: values}}
}

// compareStates fills in the fields from the earliest tick on which two snapshots differ.
func (t *trial) compareStates(snapshots []held) error {
	type group struct {
		states []held
		ended  []Value
	}
	var ticks []int64
	groups := map[int64]*group{}
	// Many sides may share one large snapshot, which is checked once.
	type parsed struct {
		snapshot.Header
		state []byte
	}
	seen := map[*byte]parsed{}
	for _, s := range snapshots {
		p, ok := seen[&s.data[0]]
		if !ok {
			var err error
			if p.Header, p.state, err = snapshot.Parse(s.data); err != nil {
				return fmt.Errorf("desync: the capture's state of peer %d: %w", s.peer, err)
			}
			seen[&s.data[0]] = p
		}
		if groups[p.Tick] == nil {
			groups[p.Tick], ticks = new(group), append(ticks, p.Tick)
		}
		g := groups[p.Tick]
		g.states, g.ended = append(g.states, held{s.peer, p.state}), append(g.ended, Value{s.peer, strconv.FormatBool(p.Ended)})
	}
	slices.Sort(ticks)
	for _, tick := range ticks {
		diffs, more, err := compare(t.stateSchema, groups[tick].states, MaxFields)
		if err != nil {
			return fmt.Errorf("desync: the capture's states are malformed: %w", err)
		}
		if diffs = append(unequal(endedPath, groups[tick].ended), diffs...); len(diffs) > 0 {
			r := t.report
			r.Fields, r.MoreFields, r.FieldsTick = diffs[:min(len(diffs), MaxFields)], more || len(diffs) > MaxFields, kernel.Tick(tick-1)
			break
		}
	}
	return nil
}

// compareInputs fills in the inputs that differ, and returns the peers that differ from a seat's owner.
func (t *trial) compareInputs() (suspects []peer.ID, err error) {
	for seat := range kernel.MaxSeats {
		var inputs []held
		var present []Value
		views := map[peer.ID]string{}
		for _, s := range t.sides {
			if s.Inputs.Tick != t.Tick || seat >= len(s.Inputs.Seats) {
				continue
			}
			here := s.Inputs.Present>>seat&1 != 0
			present, views[s.Peer] = append(present, Value{s.Peer, strconv.FormatBool(here)}), ""
			if here {
				inputs, views[s.Peer] = append(inputs, held{s.Peer, s.Inputs.Seats[seat]}), "+"+string(s.Inputs.Seats[seat])
			}
		}
		diffs, _, err := compare(t.inputSchema, inputs, max(MaxFields-len(t.report.Inputs), 1))
		if err != nil {
			return nil, fmt.Errorf("desync: the capture's inputs of seat %d are malformed: %w", seat, err)
		}
		t.report.Inputs = append(t.report.Inputs, unequal(fmt.Sprintf("Present[%d]", seat), present)...)
		for _, d := range diffs {
			if d.Path != "" && d.Path[0] != '[' {
				d.Path = "." + d.Path
			}
			d.Path = fmt.Sprintf("Inputs[%d]%s", seat, d.Path)
			t.report.Inputs = append(t.report.Inputs, d)
		}
		if seat >= len(t.Owners) {
			continue
		}
		if sent, known := views[t.Owners[seat]]; known {
			for id, view := range views {
				if view != sent {
					suspects = append(suspects, id)
				}
			}
		}
	}
	slices.Sort(suspects)
	return slices.Compact(suspects), nil
}
