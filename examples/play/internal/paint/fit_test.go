package paint

import (
	"strings"
	"testing"
)

func TestALongLineIsCutToItsWidth(t *testing.T) {
	const size, width = 19, 200
	long := "start " + strings.Repeat("Wä界", 40) + " end"
	for cut, kept := range map[string]string{Head(long, size, width): "start", Tail(long, size, width): "end"} {
		got := Width(cut, size)
		if got > width || got < width-2*size || !strings.Contains(cut, kept) {
			t.Errorf("%q is %.0f wide", cut, got)
		}
	}
	if Head("short", size, width) != "short" || Tail("short", size, width) != "short" {
		t.Error("a short line is cut")
	}
}
