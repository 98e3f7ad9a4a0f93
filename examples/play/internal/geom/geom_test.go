package geom

import (
	"math"
	"testing"
)

func TestBetweenGlidesButNotAcrossAJump(t *testing.T) {
	from := V(10, 0).Fixed()
	if got := Between(from, V(14, 8).Fixed(), 0.25, 100); got != V(11, 2) {
		t.Errorf("a quarter of a step is %v", got)
	}
	if got := Between(from, V(300, 0).Fixed(), 0.25, 100); got != V(300, 0) {
		t.Errorf("a fighter who is put back for a new round is drawn at %v", got)
	}
}

func TestEaseIsTheSameAtAnyFrameRate(t *testing.T) {
	for _, rate := range []float64{30, 60, 144, 240} {
		if gap := math.Pow(1-Ease(1/rate, 0.5), rate); math.Abs(gap-math.Exp(-2)) > 1e-9 {
			t.Errorf("at %v Hz, %v of the gap is left after a second", rate, gap)
		}
	}
}
