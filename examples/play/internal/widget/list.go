package widget

import (
	"iter"
	"math"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

const (
	// RowHeight is the height of each row of a list.
	RowHeight = 38
	barWidth  = 14
	wheelRows = 3
)

// List is the cursor and the scroll bar of rows that the screen keeps and draws. It outlasts the frame.
type List struct {
	Box      geom.Rect
	cursor   int
	top      int
	length   int
	dragging bool
}

// Widget returns the widget for a list that now has so many rows. press gets the row that was chosen, and may be nil.
func (l *List) Widget(name string, length int, press func(row int)) Widget {
	l.length = length
	l.cursor = clamp(l.cursor, length-1)
	l.scrollTo(l.top)
	return Widget{Name: name, Box: l.Box, List: l, Press: func() {
		if press != nil && length > 0 {
			press(l.cursor)
		}
	}}
}

// Cursor returns the row that Enter would choose.
func (l *List) Cursor() int { return l.cursor }

// Select puts the cursor on a row, and scrolls as little as it takes to show that.
func (l *List) Select(row int) {
	l.cursor = clamp(row, l.length-1)
	l.scrollTo(min(max(l.top, l.cursor-l.page()+1), l.cursor))
}

// Follow keeps the cursor on a row that has moved in the list, and at its place on the screen if that can be.
func (l *List) Follow(row, length int) {
	l.length = length
	l.scrollTo(l.top + row - l.cursor)
	l.cursor = row
}

// Rows returns the rows that are in view, and their boxes.
func (l *List) Rows() iter.Seq2[int, geom.Rect] {
	return func(yield func(int, geom.Rect) bool) {
		for row := l.top; row < min(l.top+l.page(), l.length); row++ {
			box := geom.R(l.Box.X, l.Box.Y+RowHeight*float64(row-l.top), l.Box.W-barWidth, RowHeight)
			if !yield(row, box) {
				return
			}
		}
	}
}

// Thumb returns the part of the scroll bar that stands for the rows in view, or false if all are.
func (l *List) Thumb() (_ geom.Rect, needed bool) {
	hidden := l.length - l.page()
	if hidden <= 0 {
		return geom.Rect{}, false
	}
	thumb := l.bar()
	thumb.H = max(thumb.H*float64(l.page())/float64(l.length), 2*barWidth)
	thumb.Y += (l.Box.H - thumb.H) * float64(l.top) / float64(hidden)
	return thumb, true
}

func (l *List) bar() geom.Rect { return geom.R(l.Box.X+l.Box.W-barWidth, l.Box.Y, barWidth, l.Box.H) }

func (l *List) page() int { return int(l.Box.H / RowHeight) }

func (l *List) scrollTo(top int) { l.top = clamp(top, l.length-l.page()) }

// move carries out a command, and reports whether it was one for the list. At the list's ends, up and down are not.
func (l *List) move(c command) (used bool) {
	steps := map[command]int{up: -1, down: 1, pageUp: -l.page(), pageDown: l.page(), toStart: -l.length, toEnd: l.length}
	before := l.cursor
	if step := steps[c]; step != 0 {
		l.Select(l.cursor + step)
	}
	return l.cursor != before
}

// point follows the mouse, and reports whether that is on a row.
func (l *List) point(f *controls.Frame) (onRow bool) {
	click := f.Hit(controls.MouseLeft)
	l.dragging = click && l.bar().Has(f.Cursor) || l.dragging && f.Holds(controls.MouseLeft)
	switch {
	case l.dragging:
		share := (f.Cursor.Y - l.Box.Y) / l.Box.H
		l.scrollTo(int(share*float64(l.length)) - l.page()/2)
	case f.Wheel != 0 && l.Box.Has(f.Cursor):
		l.scrollTo(l.top - int(math.Copysign(wheelRows, f.Wheel)))
	case !f.Moved && !click:
		return false
	}
	l.cursor = min(max(l.cursor, l.top), l.top+l.page()-1)
	for row, box := range l.Rows() {
		if box.Has(f.Cursor) && !l.dragging {
			l.cursor = row
			return true
		}
	}
	return false
}

// clamp limits n to the range from 0 to most, and returns 0 if that is empty.
func clamp(n, most int) int { return max(min(n, most), 0) }
