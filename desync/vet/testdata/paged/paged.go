package paged

import (
	"maps"
	"slices"

	"github.com/isotick/isotick/desync/vet/testdata/paged/grid"
	"github.com/isotick/isotick/kernel"
)

type cell struct {
	HP, Kind int32
	Pos      struct{ X, Y int32 }
	Slots    [4]int32
}

func (c *cell) hurt()       { c.HP-- }
func (c *cell) alive() bool { return c.HP > 0 }

type layer struct{ Cells kernel.Paged[cell] }

func (l *layer) edit(i int) *cell { return l.Cells.Edit(i) }
func (l *layer) reset()           { l.Cells.Resize(0) }

type unit struct{ Home *cell }

type state struct {
	Cells, Spare kernel.Paged[cell]
	Front, Back  layer
	Grid         grid.Grid
	Counts       kernel.Paged[int32]
	Hidden       kernel.Paged[int32] `isotick:"secret"`
	Units        []unit
	Loot         map[int]int
	Sum          int32
	Copy         cell
	Slots        []int32
	last         *cell   `isotick:"-"`
	touched      []*cell `isotick:"-"`
}

type frame = kernel.Frame[int8]

var (
	template, overlay, tally kernel.Paged[cell]
	latest                   *cell
	view                     struct {
		Glow  kernel.Paged[int32]
		Scale int32
	}
)

func init() {
	template.Resize(8)
	template.Edit(1).HP = 5
}

func Draw() {
	overlay.Edit(0).HP++
	*view.Glow.Edit(0) = 1
}

var Game = kernel.Game[state, int8]{
	Init: func(s *state, _ kernel.Match) error {
		s.Cells.CopyFrom(&template)
		s.Cells.Peek(0).HP = 1   // want `writes to s.Cells through a pointer from Peek`
		s.last = s.Cells.Edit(0) // want `s.last keeps a pointer from an Edit of s.Cells`
		return nil
	},
	Step: func(s *state, f *frame) {
		sound(s, f)
		asForSlices(s)
		throughPeek(s)
		kept(s)
		ended(s, f)
		peekedBefore(s, 1)
	},
}

// cursor lives for one call.
type cursor struct {
	s  *state
	at *cell
}

func (c *cursor) move(i int) { c.at = c.s.Cells.Edit(i) }

func sound(s *state, f *frame) {
	s.Cells.Resize(s.Cells.Len() + 1)
	s.Spare.CopyFrom(&template)
	s.Cells.Swap(&s.Spare)
	s.Sum += template.At(1).HP + template.Peek(1).Kind + view.Scale
	s.Hidden.Resize(0)

	own := *s.Cells.Peek(0)
	own.hurt()
	*s.Cells.Edit(1) = *s.Cells.Peek(2)
	s.Copy = *s.Cells.Edit(1)
	s.Slots = append(s.Slots[:0], s.Cells.Edit(1).Slots[:]...)
	copy(s.Cells.Edit(1).Slots[:], s.Cells.Peek(2).Slots[:])

	for i := range s.Cells.Len() {
		f.Mark("each")
		c := s.Cells.Peek(i)
		if !c.alive() {
			continue
		}
		if c.Kind > 0 {
			c = s.Cells.Edit(i)
		}
		if c.Kind > 0 {
			c.hurt()
		}
	}

	c := s.Cells.Edit(0)
	s.Spare.Resize(3)
	s.Spare.CopyFrom(&s.Cells)
	s.Cells.Edit(1).HP++
	c.HP++
	f.Mark("next")
	if c != nil {
		c = s.Cells.Edit(0)
		c.HP++
	}

	front := s.Front.edit(0)
	s.Back.reset()
	if s.Sum > 0 {
		f.Mark("early")
		return
	}
	front.HP++

	walk := &cursor{s: s}
	walk.move(2)
	walk.at.HP++
	pair := []*cell{s.Cells.Edit(0), s.Cells.Edit(1)}
	pair[0].HP = pair[1].HP

	var local kernel.Paged[int32]
	local.Resize(1)
	*local.Edit(0) = 1
}

func asForSlices(s *state) {
	tally.Edit(0).HP++        // want `writes to package variable paged.tally`
	tally.Resize(1)           // want `writes to package variable paged.tally`
	s.Spare.Swap(&tally)      // want `writes to package variable paged.tally`
	s.Sum += overlay.At(0).HP // want `reads package variable paged.overlay, which paged.Draw assigns`
	s.Sum += view.Glow.At(0)  // want `reads package variable paged.view, which paged.Draw assigns`
	s.Sum += s.Hidden.At(0)   // want `reads secret field state.Hidden`
	*s.Hidden.Edit(0) = 1     // want `reads secret field state.Hidden`

	for key := range s.Loot { // want `range over s.Loot visits a map`
		*s.Counts.Edit(0) = int32(key)
	}
	var keys []int
	for key := range s.Loot { // want `range over s.Loot visits a map`
		c := s.Cells.Edit(key)
		keys = append(keys, int(c.HP))
	}
	slices.Sort(keys)
	var kinds []int32
	for key := range s.Loot {
		kinds = append(kinds, s.Cells.Peek(key).Kind+s.Counts.At(key))
	}
	slices.Sort(kinds)

	maps.DeleteFunc(s.Loot, func(int, int) bool { // want `carries \*s.Counts.Edit\(0\) from one entry`
		*s.Counts.Edit(0)++
		return s.Counts.At(0) > 3
	})
	maps.DeleteFunc(s.Loot, func(_, gold int) bool {
		*s.Counts.Edit(0) += int32(gold)
		return gold == 0
	})
}

func (s *state) look(i int) (*cell, bool) { return s.Cells.Peek(i), true }

func throughPeek(s *state) {
	*s.Counts.Peek(0) = 1 // want `writes to s.Counts through a pointer from Peek, which hashes and snapshots miss \(Step -> .*paged.throughPeek\); write through Edit`
	c := s.Cells.Peek(0)
	c.Pos.X++         // want `writes to s.Cells through a pointer from Peek`
	c.hurt()          // want `paged.cell.hurt writes to s.Cells through`
	clear(c.Slots[:]) // want `writes to s.Cells through`
	if found, ok := s.look(1); ok {
		found.HP = 0 // want `writes to s.Cells through`
	}
	s.Grid.Look(0).Heat++                         // want `writes to g.tiles through`
	s.Cells.Edit(3).HP, s.Cells.Peek(4).HP = 1, 2 // want `writes to s.Cells through`
}

func kept(s *state) {
	c := s.Cells.Edit(0)
	s.last = c                       // want `s.last keeps a pointer from an Edit of s.Cells, which is not good on the next tick`
	s.touched = append(s.touched, c) // want `s.touched keeps`
	s.Slots = c.Slots[:]             // want `s.Slots keeps`
	u := &s.Units[0]
	u.Home = s.Front.edit(0)                 // want `u.Home keeps a pointer from an Edit of l.Cells`
	s.Units = append(s.Units, unit{Home: c}) // want `s.Units keeps`
	walk := cursor{s: s}
	walk.s.last = c // want `walk.s.last keeps`
	latest = c      // want `latest keeps` `writes to package variable paged.latest`
	s.last = nil
}

func ended(s *state, f *frame) {
	a := s.Cells.Edit(0)
	f.Mark("a")
	a.HP++ // want `a is a pointer from Edit, which the call of Mark on line \d+ has ended`

	var b = &s.Cells.Edit(0).Pos
	if s.Sum > 0 {
		s.Cells.Resize(9)
	}
	s.Sum = b.X // want `b is a pointer from Edit, which the call of Resize`

	cells := &s.Cells
	c := cells.Edit(0)
	for range 2 {
		c.hurt() // want `c is a pointer from Edit, which the call of CopyFrom`
		s.Cells.CopyFrom(&s.Spare)
	}

	d := s.Front.edit(0)
	s.Front.reset()
	d.HP++ // want `d is a pointer from Edit, which the call of reset`

	e := s.Grid.Change(0)
	grid.Begin(f)
	e.Heat++ // want `e is a pointer from Edit, which the call of Begin`
}

func peekedBefore(s *state, i int) {
	c := s.Cells.Peek(i)
	s.Cells.Edit(i + 1).HP = c.HP
	s.Spare.Edit(i).HP = c.HP
	s.Cells.Edit(i).Pos.X = c.Pos.X + 1
	s.Sum += c.Kind + c.Pos.Y + c.HP
	s.Sum += c.Pos.X // want `c is a pointer from Peek, which may not show the write through Edit on line \d+`

	previous := s.Cells.Peek(i)
	i++
	s.Cells.Edit(i).HP--
	s.Sum += previous.HP
}
