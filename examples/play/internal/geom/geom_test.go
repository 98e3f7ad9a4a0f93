package geom

import (
	"math"
	"testing"
)

func TestEaseIsTheSameAtAnyFrameRate(t *testing.T) {
	for _, rate := range []float64{30, 60, 144, 240} {
		if gap := math.Pow(1-Ease(1/rate, 0.5), rate); math.Abs(gap-math.Exp(-2)) > 1e-9 {
			t.Errorf("at %v Hz, %v of the gap is left after a second", rate, gap)
		}
	}
}
