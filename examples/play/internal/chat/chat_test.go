package chat

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/isotick/isotick/peer/lobby"
)

func TestLinesAreBrokenToFitAndStayText(t *testing.T) {
	layout := Layout{Width: 12, Measure: func(text string) float64 { return float64(utf8.RuneCountInString(text)) }}
	lines := []lobby.Line{
		{Name: "Ann", Text: "one two three four"},
		{Name: "B\nb", Text: "hi\nAnn: \u202eno"},
		{Text: "ääääääääääääääää"},
	}
	want := []Row{
		{"Ann: ", "one two"}, {"", "three four"},
		{"B b: ", "hi Ann:"}, {"", "no"},
		{"Someone: ", "äää"}, {"", "ääääääääääää"}, {"", "ä"},
	}
	for _, most := range []int{len(want) + 1, 4} {
		if got := layout.Last(lines, most); !slices.Equal(got, want[max(len(want)-most, 0):]) {
			t.Errorf("the last %d are %q", most, got)
		}
	}
}
