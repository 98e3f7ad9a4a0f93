package desync

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

const (
	// maxVariants bounds the distinct values that are compared, since each is compared with every other.
	maxVariants = 8
	notCompared = "(not compared)"
	endedPath   = "(ended)"
)

// peerValue is one peer's encoding of a value.
type peerValue struct {
	peer peer.ID
	data []byte
}

// compare lists where the peers' values differ, at most limit places.
func compare(d *schema.Description, values []peerValue, limit int) (diffs []Diff, more bool, err error) {
	var variants [][]byte
	variant := make([]int, len(values))
	for i, v := range values {
		variant[i] = slices.IndexFunc(variants, func(data []byte) bool { return bytes.Equal(data, v.data) })
		if variant[i] < 0 && len(variants) < maxVariants {
			variant[i] = len(variants)
			variants = append(variants, v.data)
		}
		more = more || variant[i] < 0
	}
	// Where two variants differ, any third differs from one of them at that path or at an enclosing one. Comparing all
	// pairs therefore gives every variant's value.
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
					texts[f.Path] = new([maxVariants]string)
					paths = append(paths, f.Path)
				}
				// The text of a long value is an excerpt around the difference, so keep the first excerpt of each variant.
				t := texts[f.Path]
				t[i] = cmp.Or(t[i], f.A)
				t[j] = cmp.Or(t[j], f.B)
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

// above yields the paths of the values that enclose path, outermost first.
func above(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			boundary := i == 0 || path[i] == '.' || path[i] == '['
			if boundary && !yield(path[:i]) {
				return
			}
		}
	}
}

// isLength reports whether text gives only a slice's length, which says nothing about its elements.
func isLength(text string) bool { return strings.HasPrefix(text, "length ") }

// unequal returns a Diff of the values, unless they are all the same.
func unequal(path string, values []Value) []Diff {
	if !slices.ContainsFunc(values, func(v Value) bool { return v.Text != values[0].Text }) {
		return nil
	}
	return []Diff{{Path: path, Values: values}}
}

// compareStates fills in the fields from the earliest tick on which two snapshots differ.
func (t *analysis) compareStates(snapshots []peerValue) error {
	type group struct {
		states []peerValue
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
			p.Header, p.state, err = snapshot.Parse(s.data)
			if err != nil {
				return fmt.Errorf("desync: the capture's state of peer %d: %w", s.peer, err)
			}
			seen[&s.data[0]] = p
		}
		if groups[p.Tick] == nil {
			groups[p.Tick] = new(group)
			ticks = append(ticks, p.Tick)
		}
		g := groups[p.Tick]
		g.states = append(g.states, peerValue{s.peer, p.state})
		g.ended = append(g.ended, Value{s.peer, strconv.FormatBool(p.Ended)})
	}
	slices.Sort(ticks)
	for _, tick := range ticks {
		diffs, more, err := compare(t.stateSchema, groups[tick].states, MaxFields)
		if err != nil {
			return fmt.Errorf("desync: the capture's states are malformed: %w", err)
		}
		diffs = append(unequal(endedPath, groups[tick].ended), diffs...)
		if len(diffs) > 0 {
			r := t.report
			r.Fields = diffs[:min(len(diffs), MaxFields)]
			r.MoreFields = more || len(diffs) > MaxFields
			r.FieldsTick = kernel.Tick(tick - 1)
			break
		}
	}
	return nil
}

// compareInputs fills in the inputs that differ.
func (t *analysis) compareInputs() error {
	for seat := range t.SeatCount() {
		var inputs []peerValue
		var present, fresh []Value
		for _, s := range t.sides {
			if s.Inputs.Tick != t.Tick || seat >= len(s.Inputs.Seats) {
				continue
			}
			here := s.Inputs.Present.Has(seat)
			present = append(present, Value{s.Peer, strconv.FormatBool(here)})
			if here {
				fresh = append(fresh, Value{s.Peer, strconv.FormatBool(s.Inputs.Fresh.Has(seat))})
				inputs = append(inputs, peerValue{s.Peer, s.Inputs.Seats[seat]})
			}
		}
		diffs, _, err := compare(t.inputSchema, inputs, max(MaxFields-len(t.report.Inputs), 1))
		if err != nil {
			return fmt.Errorf("desync: the capture's inputs of seat %d are malformed: %w", seat, err)
		}
		t.report.Inputs = append(t.report.Inputs, unequal(fmt.Sprintf("Present[%d]", seat), present)...)
		t.report.Inputs = append(t.report.Inputs, unequal(fmt.Sprintf("Fresh[%d]", seat), fresh)...)
		for _, d := range diffs {
			if d.Path != "" && d.Path[0] != '[' {
				d.Path = "." + d.Path
			}
			d.Path = fmt.Sprintf("Inputs[%d]%s", seat, d.Path)
			t.report.Inputs = append(t.report.Inputs, d)
		}
	}
	return nil
}
