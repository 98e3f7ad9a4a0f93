package nav

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

func TestTheIndexFindsWhatAPlainLoopFinds(t *testing.T) {
	var index Index
	var got []int
	for seed := range rounds(300) {
		r := kernel.NewRand(seed)
		// Multiples of one scale make ties, and the largest scales reach the ends of the range.
		scale := fixed.Q32(1+r.IntN(3)) << r.IntN(60)
		number := func() fixed.Q32 { return scale * fixed.Q32(r.Range(-40, 40)) }
		points := make([]fixed.Vec2, r.IntN(200))
		piled := r.IntN(4) == 0
		for i := range points {
			points[i] = fixed.Vec2{X: number(), Y: number()}
			if piled {
				points[i] = points[r.IntN(min(i+1, 3))]
			}
		}
		index.Build(len(points), func(i int) fixed.Vec2 { return points[i] })
		for range 5 {
			center, radius, limit := fixed.Vec2{X: number(), Y: number()}, number(), r.Range(-1, 8)
			var want []int
			for i, p := range points {
				if center.Within(p, radius) {
					want = append(want, i)
				}
			}
			if got = index.Within(center, radius, got); !slices.Equal(got, want) {
				t.Fatalf("seed %d: Within gives %v, want %v", seed, got, want)
			}
			slices.SortStableFunc(want, func(a, b int) int { return center.CompareDist(points[a], points[b]) })
			want = want[:min(max(limit, 0), len(want))]
			if got = index.Nearest(center, radius, limit, got); !slices.Equal(got, want) {
				t.Fatalf("seed %d: Nearest gives %v, want %v", seed, got, want)
			}
		}
	}
}
