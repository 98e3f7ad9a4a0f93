package fixed

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// The operands are too many for the branch predictor to learn. They come in batches, so that a turn is short and most
// turns run without an interruption.
const (
	batches  = 8
	operands = 1 << 13 // in a batch
)

type number interface{ Q32 | float64 }

type columns[T number] struct{ x, y, out *[operands]T }

func newColumns[T number]() columns[T] {
	return columns[T]{new([operands]T), new([operands]T), new([operands]T)}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkScalars gives the time of one call, that of Go's float64 on the same values, and their ratio. The two take
// turns, so that both see the same machine, and each figure is the median of the turns. The loops are written out so that
// what can be inlined is.
func BenchmarkScalars(b *testing.B) {
	type q = columns[Q32]
	type f = columns[float64]
	const n = operands
	for _, c := range []struct {
		name   string
		x, y   [2]float64
		ours   func(q)
		floats func(f)
	}{
		{"Mul", [2]float64{-100, 100}, [2]float64{-100, 100}, func(c q) {
			for i := range n {
				c.out[i] = c.x[i].Mul(c.y[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = c.x[i] * c.y[i]
			}
		}},
		{"Div", [2]float64{-100, 100}, [2]float64{0.5, 100}, func(c q) {
			for i := range n {
				c.out[i] = c.x[i].Div(c.y[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = c.x[i] / c.y[i]
			}
		}},
		{"Sqrt", [2]float64{0, 10000}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Sqrt(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Sqrt(c.x[i])
			}
		}},
		{"Sin", [2]float64{-2 * math.Pi, 2 * math.Pi}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Sin(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Sin(c.x[i])
			}
		}},
		{"Cos", [2]float64{-2 * math.Pi, 2 * math.Pi}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Cos(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Cos(c.x[i])
			}
		}},
		{"Tan", [2]float64{-2 * math.Pi, 2 * math.Pi}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Tan(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Tan(c.x[i])
			}
		}},
		{"Asin", [2]float64{-1, 1}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Asin(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Asin(c.x[i])
			}
		}},
		{"Acos", [2]float64{-1, 1}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Acos(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Acos(c.x[i])
			}
		}},
		{"Atan", [2]float64{-100, 100}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Atan(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Atan(c.x[i])
			}
		}},
		{"Atan2", [2]float64{-100, 100}, [2]float64{-100, 100}, func(c q) {
			for i := range n {
				c.out[i] = Atan2(c.x[i], c.y[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Atan2(c.x[i], c.y[i])
			}
		}},
		{"Exp", [2]float64{-10, 10}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Exp(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Exp(c.x[i])
			}
		}},
		{"Exp2", [2]float64{-10, 10}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Exp2(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Exp2(c.x[i])
			}
		}},
		{"Log", [2]float64{0.001, 10000}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Log(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Log(c.x[i])
			}
		}},
		{"Log2", [2]float64{0.001, 10000}, [2]float64{}, func(c q) {
			for i := range n {
				c.out[i] = Log2(c.x[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Log2(c.x[i])
			}
		}},
		{"Pow", [2]float64{0.1, 10}, [2]float64{-3, 3}, func(c q) {
			for i := range n {
				c.out[i] = Pow(c.x[i], c.y[i])
			}
		}, func(c f) {
			for i := range n {
				c.out[i] = math.Pow(c.x[i], c.y[i])
			}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 2))
			draw := func(span [2]float64) (Q32, float64) {
				x := Q32((span[0] + r.Float64()*(span[1]-span[0])) * float64(One))
				return x, x.Float64()
			}
			var ours [batches]q
			var floats [batches]f
			for batch := range batches {
				ours[batch], floats[batch] = newColumns[Q32](), newColumns[float64]()
				for i := range n {
					ours[batch].x[i], floats[batch].x[i] = draw(c.x)
					ours[batch].y[i], floats[batch].y[i] = draw(c.y)
				}
			}
			var ourTimes, floatTimes, ratios []float64
			for b.Loop() {
				batch := len(ratios) % batches
				start := time.Now()
				c.ours(ours[batch])
				middle := time.Now()
				c.floats(floats[batch])
				floatTime := float64(time.Since(middle)) / n
				ourTime := float64(middle.Sub(start)) / n
				ourTimes = append(ourTimes, ourTime)
				floatTimes = append(floatTimes, floatTime)
				ratios = append(ratios, ourTime/floatTime)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ourTimes), "ns/call")
			b.ReportMetric(median(floatTimes), "float-ns/call")
			b.ReportMetric(median(ratios), "x-float")
		})
	}
}

func BenchmarkGeometry(b *testing.B) {
	const units = 100_000
	r := rand.New(rand.NewPCG(1, 2))
	place := func() Q32 { return Q32(r.Int64N(int64(4096*One))) - 2048*One }
	p := make([]Vec2, units+1)
	q := make([]Vec2, units)
	v := make([]Vec3, units+1)
	for i := range p {
		p[i], v[i] = Vec2{place(), place()}, Vec3{place(), place(), place()}
	}
	out, flags := make([]Vec3, units), make([]bool, units)
	run := func(name string, f func(i int)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for i := range units {
					f(i)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/units, "ns/unit")
		})
	}
	run("Vec2.Len", func(i int) { q[i].X = p[i].Len() })
	run("Vec2.Normalize", func(i int) { q[i] = p[i].Normalize() })
	run("Vec2.Within", func(i int) { flags[i] = p[i].Within(p[i+1], 2000*One) })
	run("Vec2.CompareDist", func(i int) { q[i].X = Q32(p[0].CompareDist(p[i], p[i+1])) })
	run("Vec2.MoveTowards", func(i int) { q[i] = p[i].MoveTowards(p[i+1], Half) })
	run("Vec3.Len", func(i int) { q[i].X = v[i].Len() })
	run("Vec3.Normalize", func(i int) { out[i] = v[i].Normalize() })
	run("Vec3.Within", func(i int) { flags[i] = v[i].Within(v[i+1], 2000*One) })
	run("Vec3.CompareDist", func(i int) { q[i].X = Q32(v[0].CompareDist(v[i], v[i+1])) })
	run("Vec3.MoveTowards", func(i int) { out[i] = v[i].MoveTowards(v[i+1], Half) })
	run("CastCircle/miss", func(i int) { _, flags[i] = Ray{p[i], p[i].Perp()}.CastCircle(Circle{Radius: One}) })
	run("CastCircle/hit", func(i int) { _, flags[i] = Ray{p[i], p[i].Neg()}.CastCircle(Circle{Radius: One}) })
}

// BenchmarkSlowPath gives the time of the slow path, and how many of a million usual calls take it.
func BenchmarkSlowPath(b *testing.B) {
	for _, f := range elementaries() {
		b.Run(f.name, func(b *testing.B) {
			const millions = 4
			r, slow := rand.New(rand.NewPCG(7, 8)), 0
			for range millions * 1_000_000 {
				if e, ok := f.estimate(f.usual(r)); !ok || e.doubtful() {
					slow++
				}
			}
			for b.Loop() {
				f.slow(f.usual(r))
			}
			b.ReportMetric(float64(slow)/millions, "slow/million")
		})
	}
}
