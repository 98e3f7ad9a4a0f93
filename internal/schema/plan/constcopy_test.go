package plan

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type constMove struct {
	Name   string
	damage fixed.Q32
	Frames []int16
	Next   *constMove
}

// constCurve saves its points and not its cache.
type constCurve struct {
	points []byte
	cache  int
}

func (c *constCurve) AppendState(b []byte) []byte { return append(b, c.points...) }
func (c *constCurve) LoadState(b []byte) error {
	c.points = append(c.points[:0], b...)
	return nil
}

type constLevel struct {
	_     struct{ _ Marker[[1]int] }
	depth int
	cache int
}

func (l *constLevel) ExportState(to *[1]int) { to[0] = l.depth }
func (l *constLevel) ImportState(from *[1]int) error {
	l.depth = from[0]
	return nil
}

type constTables struct {
	Level  constLevel
	Moves  []constMove
	ByName map[string]*constMove
	Costs  map[float64]int
	Any    any
	Curve  constCurve
	Hits   int `isotick:"-"`
	Tiles  []byte
}

type constHolder struct {
	Sides [2]struct {
		Speeds [3]float32 `isotick:"const"`
	}
	Tables *constTables `isotick:"const"`
}

func newConstHolder() *constHolder {
	t := &constTables{Moves: []constMove{{Name: "jab", Frames: []int16{1, 2}}, {Name: "kick", damage: fixed.One}}, Tiles: make([]byte, 1<<16)}
	t.Moves[0].Next = &t.Moves[0]
	t.ByName = map[string]*constMove{"throw": {Name: "throw"}}
	t.Costs = map[float64]int{1: 5, math.NaN(): 6}
	t.Any = []int{7}
	t.Curve.points = []byte{1}
	return &constHolder{Tables: t}
}

func constPlan(t *testing.T) *Plan[constHolder] {
	p, _, err := Compile[constHolder]()
	testkit.OK(t, err)
	return &p
}

func TestWriteToConstDataIsNamedAndUndone(t *testing.T) {
	p := constPlan(t)
	for want, write := range map[string]func(*constHolder){
		"{Sides[1].Speeds[2] 0 1.5}":           func(h *constHolder) { h.Sides[1].Speeds[2] = 1.5 },
		"{Tables.Moves[1].damage 1 2}":         func(h *constHolder) { h.Tables.Moves[1].damage *= 2 },
		`{Tables.Moves[1].Name "kick" "x"}`:    func(h *constHolder) { h.Tables.Moves[1].Name = "x" },
		"{Tables.Moves[0].Frames[1] 2 3}":      func(h *constHolder) { h.Tables.Moves[0].Frames[1]++ },
		"{Tables.Moves length 2 ":              func(h *constHolder) { h.Tables.Moves = append(h.Tables.Moves, constMove{}) },
		`{Tables.ByName["throw"].damage 0 1}`:  func(h *constHolder) { h.Tables.ByName["throw"].damage = fixed.One },
		`{Tables.ByName["new"] absent present`: func(h *constHolder) { h.Tables.ByName["new"] = nil },
		"{Tables.Costs[1] present absent}":     func(h *constHolder) { delete(h.Tables.Costs, 1) },
		"{Tables.Costs[1] 5 6}":                func(h *constHolder) { h.Tables.Costs[1]++ },
		"{Tables.Any[0] 7 8}":                  func(h *constHolder) { h.Tables.Any.([]int)[0]++ },
		"{Tables.Curve hash ":                  func(h *constHolder) { h.Tables.Curve.points[0]++ },
		"{Tables.Level[0] 0 1}":                func(h *constHolder) { h.Tables.Level.depth++ },
		"{Tables hash ":                        func(h *constHolder) { h.Tables = nil },
	} {
		h := newConstHolder()
		hash := p.ConstHash(h)
		kept := p.CopyConst(h, math.MaxInt)
		write(h)
		if got := kept.Writes(8); len(got) != 1 || !strings.HasPrefix(fmt.Sprint(got[0]), want) {
			t.Errorf("got %v, want %s", got, want)
		}
		kept.Restore()
		if p.ConstHash(h) != hash || len(kept.Writes(8)) > 0 {
			t.Errorf("%s was not undone", want)
		}
	}
}

func TestWhatTheConstHashIgnoresIsNoWrite(t *testing.T) {
	h := newConstHolder()
	kept := constPlan(t).CopyConst(h, math.MaxInt)
	h.Tables.Hits++
	h.Tables.Level.cache++
	h.Tables.Curve.cache++
	h.Tables.Moves[0].Frames = []int16{1, 2}
	kept.Restore()
	if writes := kept.Writes(8); len(writes) > 0 || h.Tables.Hits != 1 || kept.Partial() {
		t.Errorf("got %v, and the scratch field is %d", writes, h.Tables.Hits)
	}
}

func TestConstCopyLeavesOutOnlyWhatIsPastItsLimit(t *testing.T) {
	h := newConstHolder()
	kept := constPlan(t).CopyConst(h, 1<<15)
	h.Tables.Tiles[0]++
	h.Tables.Moves[0].Frames[0]++
	if got := fmt.Sprint(kept.Writes(8)); got != "[{Tables.Moves[0].Frames[0] 1 2}]" || !kept.Partial() {
		t.Errorf("got %s, and Partial is %t", got, kept.Partial())
	}
}
