package news

import (
	"slices"
	"testing"
)

func TestBoardKeepsTheLatestForAWhile(t *testing.T) {
	var b Board
	want := func(lines ...string) {
		t.Helper()
		if !slices.Equal(b.Lines(), lines) {
			t.Errorf("got %q, want %q", b.Lines(), lines)
		}
	}
	for _, text := range []string{"a", "b", "", "c", "d"} {
		b.Post(text)
	}
	want("b", "c", "d")
	b.Age(lifeSeconds - 1)
	b.Post("c")
	want("b", "d", "c")
	b.Age(1)
	want("c")
	b.PostAbout("Bob", "gone")
	b.PostAbout("Bob", "back")
	b.PostAbout("Bob", "")
	want("c", "back")
}
