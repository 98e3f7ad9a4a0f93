package replayfile

import (
	"sort"

	"github.com/isotick/isotick/kernel"
)

// Position locates the chunk with which the file goes on from just before a tick.
type Position struct {
	Tick   kernel.Tick
	Offset int64
}

const maxIndexed = 1024

// Index holds positions in bounded memory: each time it fills, it keeps every other one.
type Index struct {
	Count int64
	Last  Position

	kept  []Position
	shift int // kept has every 2^shift-th position
}

// Add adds the next position.
func (x *Index) Add(p Position) {
	if x.Count == maxIndexed<<x.shift {
		for i := range maxIndexed / 2 {
			x.kept[i] = x.kept[2*i]
		}
		x.kept = x.kept[:maxIndexed/2]
		x.shift++
	}
	if x.Count&(1<<x.shift-1) == 0 {
		x.kept = append(x.kept, p)
	}
	x.Count++
	x.Last = p
}

// First returns the first position.
func (x *Index) First() Position { return x.kept[0] }

// near returns the last position that the index has kept and that is not after t, which must not be before the first.
func (x *Index) near(t kernel.Tick) Position {
	if t >= x.Last.Tick {
		return x.Last
	}
	firstAfter := sort.Search(len(x.kept), func(i int) bool { return x.kept[i].Tick > t })
	return x.kept[firstAfter-1]
}

// Find returns, from an index of keyframes, the last that is not after t. t must not be before the first.
func (x *Index) Find(file *Reader, t kernel.Tick) (Position, error) {
	s := x.Search(t)
	err := s.finish(file)
	return s.Best, err
}

// FindNext returns, from an index of keyframes, the first that is after t. t must be from the first to before the last.
func (x *Index) FindNext(file *Reader, t kernel.Tick) (Position, error) {
	s := x.Search(t)
	s.Done = false
	err := s.finish(file)
	return s.after, err
}

// Search is Find, a chunk at a time.
type Search struct {
	Best Position
	Done bool

	target kernel.Tick
	next   int64
	after  Position // the keyframe that ended the search
}

// Search begins what Find does.
func (x *Index) Search(t kernel.Tick) Search {
	best := x.near(t)
	return Search{Best: best, Done: x.shift == 0 || best == x.Last, target: t, next: best.Offset}
}

// Step reads on through the keyframes that the index has not kept. The last keyframe is after the target, so the search ends.
func (s *Search) Step(file *Reader) error {
	c, err := file.Read(s.next)
	if err != nil {
		return err
	}
	s.next = c.Next
	found := Position{Tick: kernel.Tick(c.Tick), Offset: c.Offset}
	switch {
	case c.Kind != KindKeyframe || c.Part != 0:
	case found.Tick > s.target:
		s.after = found
		s.Done = true
	default:
		s.Best = found
	}
	return nil
}

func (s *Search) finish(file *Reader) error {
	for !s.Done {
		if err := s.Step(file); err != nil {
			return err
		}
	}
	return nil
}
