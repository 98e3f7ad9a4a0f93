// Package chat breaks what the members of a room have said into rows of a given width.
package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/peer/lobby"
)

// MaxBytes is the longest line that a room takes.
const MaxBytes = 400

// Row is a part of a line. Only a line's first row has the speaker, which the screen sets apart so that no text can pose as one.
type Row struct{ Speaker, Text string }

// Layout is the width of a box, and of the letters in it.
type Layout struct {
	Width   float64
	Measure func(text string) float64
}

// Last returns the last rows of a chat, and at most so many.
func (l Layout) Last(lines []lobby.Line, most int) (rows []Row) {
	for _, line := range slices.Backward(lines) {
		if len(rows) >= most {
			break
		}
		rows = append(l.rows(line), rows...)
	}
	return rows[max(len(rows)-most, 0):]
}

func (l Layout) rows(line lobby.Line) []Row {
	const longestName = 14
	row := Row{Speaker: cmp.Or(roster.OneLine(line.Name, longestName), "Someone") + ": "}
	var rows []Row
	for rest := roster.OneLine(line.Text, MaxBytes); rest != ""; row = (Row{}) {
		row.Text, rest = l.cut(rest, l.Width-l.Measure(row.Speaker))
		rows = append(rows, row)
	}
	return rows
}

// cut breaks a text at the last space that fits, or within a word that is too long. The head has at least one letter.
func (l Layout) cut(text string, width float64) (head, rest string) {
	for i, letter := range text {
		width -= l.Measure(string(letter))
		if width >= 0 || i == 0 {
			continue
		}
		if space := strings.LastIndexByte(text[:i+1], ' '); space > 0 {
			return text[:space], text[space+1:]
		}
		return text[:i], text[i:]
	}
	return text, ""
}
