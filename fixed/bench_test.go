package fixed

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// operands is long enough that the branch predictor cannot learn it.
const operands = 1 << 16

type number interface{ Q32 | float64 }

type columns[T number] struct{ x, y, out *[operands]T }

// BenchmarkScalars gives the time of one call, that of Go's float64 on the same values, and their ratio. The two take
// turns, so that both see the same machine. The loops are written out so that what can be inlined is.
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
			ours, floats := q{new([n]Q32), new([n]Q32), new([n]Q32)}, f{new([n]float64), new([n]float64), new([n]float64)}
			draw := func(span [2]float64) (Q32, float64) {
				x := Q32((span[0] + r.Float64()*(span[1]-span[0])) * float64(One))
				return x, x.Float64()
			}
			for i := range n {
				ours.x[i], floats.x[i] = draw(c.x)
				ours.y[i], floats.y[i] = draw(c.y)
			}
			var ourTime, floatTime time.Duration
			for b.Loop() {
				start := time.Now()
				c.ours(ours)
				middle := time.Now()
				c.floats(floats)
				ourTime, floatTime = ourTime+middle.Sub(start), floatTime+time.Since(middle)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(ourTime)/float64(b.N)/n, "ns/call")
			b.ReportMetric(float64(floatTime)/float64(b.N)/n, "float-ns/call")
			b.ReportMetric(float64(ourTime)/float64(floatTime), "x-float")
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
