package fixed

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

// geoScene draws points from a coarse grid at any scale, where shapes often touch exactly, or from the whole range.
func geoScene(r *rand.Rand) (p [4]Vec2, radius Q32) {
	scale, wild := []Q32{1, One, 1e8 * One, Max / 4}[r.IntN(4)], r.IntN(3) == 0
	draw := func() Q32 {
		if wild {
			return max(operand(r), Min)
		}
		return Q32(r.IntN(9)-4) * scale
	}
	for i := range p {
		p[i] = Vec2{draw(), draw()}
	}
	return p, draw().Abs()
}

// geoReal has the precision to hold every product here exactly.
type geoReal struct{ *big.Float }

func geoNew() *big.Float                { return new(big.Float).SetPrec(600) }
func geoOf(x Q32) geoReal               { return geoReal{geoNew().SetInt64(int64(x))} }
func (a geoReal) add(b geoReal) geoReal { return geoReal{geoNew().Add(a.Float, b.Float)} }
func (a geoReal) sub(b geoReal) geoReal { return geoReal{geoNew().Sub(a.Float, b.Float)} }
func (a geoReal) mul(b geoReal) geoReal { return geoReal{geoNew().Mul(a.Float, b.Float)} }
func (a geoReal) div(b geoReal) geoReal { return geoReal{geoNew().Quo(a.Float, b.Float)} }
func (a geoReal) cmp(b geoReal) int     { return a.Cmp(b.Float) }
func (a geoReal) root() geoReal         { return geoReal{geoNew().Sqrt(a.Float)} }

// is reports whether x is a, rounded and clamped, give or take a hundredth of a raw unit.
func (a geoReal) is(x Q32) bool {
	off, _ := a.sub(geoOf(x)).Float64()
	return math.Abs(off) <= 0.51 || x == Max && off > 0
}

type geoPoint [2]geoReal

func geoTo(v, w Vec2) geoPoint {
	return geoPoint{geoOf(w.X).sub(geoOf(v.X)), geoOf(w.Y).sub(geoOf(v.Y))}
}
func (p geoPoint) dot(q geoPoint) geoReal   { return p[0].mul(q[0]).add(p[1].mul(q[1])) }
func (p geoPoint) cross(q geoPoint) geoReal { return p[0].mul(q[1]).sub(p[1].mul(q[0])) }

// geoSpan is the stretch of t for which from + t*d is in a shape. inside is whether any of it is off the edge.
type geoSpan struct {
	in, out     geoReal
	met, inside bool
}

func geoBoxSpan(from Vec2, d geoPoint, b Box) geoSpan {
	s := geoSpan{geoReal{geoNew().SetInf(true)}, geoReal{geoNew().SetInf(false)}, !b.Empty(), true}
	for i, lo := range geoTo(from, b.Min) {
		hi := geoTo(from, b.Max)[i]
		if d[i].Sign() == 0 {
			s.met, s.inside = s.met && lo.Sign()*hi.Sign() <= 0, s.inside && lo.Sign()*hi.Sign() < 0
			continue
		}
		if lo, hi = lo.div(d[i]), hi.div(d[i]); lo.cmp(hi) > 0 {
			lo, hi = hi, lo
		}
		if lo.cmp(s.in) > 0 {
			s.in = lo
		}
		if hi.cmp(s.out) < 0 {
			s.out = hi
		}
	}
	s.met = s.met && s.in.cmp(s.out) <= 0
	s.inside = s.inside && s.met && s.in.cmp(s.out) < 0
	return s
}

func geoCircleSpan(from Vec2, d geoPoint, c Circle) geoSpan {
	m := geoTo(from, c.Center)
	a, b := d.dot(d), d.dot(m)
	disc := b.mul(b).sub(a.mul(m.dot(m).sub(geoOf(c.Radius).mul(geoOf(c.Radius)))))
	if disc.Sign() < 0 || c.Empty() {
		return geoSpan{}
	}
	root := geoReal{disc.root().SetPrec(400)} // rounds a whole root to itself
	return geoSpan{b.sub(root).div(a), b.add(root).div(a), true, disc.Sign() > 0}
}

func geoSegmentSpan(from Vec2, d geoPoint, s Segment) geoSpan {
	a, b, e := geoTo(from, s.A), geoTo(from, s.B), geoTo(s.A, s.B)
	if den := d.cross(e); den.Sign() != 0 {
		t, u := a.cross(e).div(den), a.cross(d).div(den)
		return geoSpan{in: t, out: t, met: u.Sign() >= 0 && u.cmp(geoOf(1)) <= 0}
	}
	in, out := a.dot(d).div(d.dot(d)), b.dot(d).div(d.dot(d))
	if in.cmp(out) > 0 {
		in, out = out, in
	}
	return geoSpan{in: in, out: out, met: a.cross(d).Sign() == 0}
}

func geoMirror(v Vec2) Vec2 { return Vec2{-v.X, v.Y} }

func TestOverlapsAgainstBigFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	for range 4000 {
		p, radius := geoScene(r)
		s, wall, c := Segment{p[0], p[1]}, Segment{p[2], p[3]}, Circle{p[2], radius}
		b, d, one := wall.bounds(), geoTo(s.A, s.B), geoOf(1)
		want := [3]bool{b.Contains(s.A) && !b.Empty() && geoBoxSpan(s.A, d, b).inside, c.surrounds(s.A), wall.Contains(s.A)}
		if s.A != s.B {
			for i, span := range []geoSpan{geoBoxSpan(s.A, d, b), geoCircleSpan(s.A, d, c)} {
				want[i] = span.inside && span.out.Sign() > 0 && span.in.cmp(one) < 0
			}
			span := geoSegmentSpan(s.A, d, wall)
			want[2] = span.met && span.out.Sign() >= 0 && span.in.cmp(one) <= 0
		}
		got := [3]bool{s.OverlapsBox(b), s.OverlapsCircle(c), s.Overlaps(wall)}
		m := s.MirrorX()
		if got != want || got != [3]bool{m.OverlapsBox(b.MirrorX()), m.OverlapsCircle(c.MirrorX()), wall.MirrorX().Overlaps(m)} {
			t.Fatalf("%d, radius %d: overlaps %v, want %v", p, radius, got, want)
		}
		other, apart := Circle{p[0], p[1].X}, geoTo(p[0], p[2])
		reach := geoOf(radius).add(geoOf(other.Radius))
		if c.Overlaps(other) != (radius > 0 && other.Radius > 0 && apart.dot(apart).cmp(reach.mul(reach)) < 0) {
			t.Fatalf("%d and %d: overlap is %v", c, other, c.Overlaps(other))
		}
		corner, opposite := Vec2{b.Min.X, b.Max.Y}, Vec2{b.Max.X, b.Min.Y}
		meets := !other.Empty() && b.Contains(other.Center)
		for _, edge := range []Segment{{b.Min, corner}, {b.Min, opposite}, {b.Max, corner}, {b.Max, opposite}} {
			meets = meets || other.OverlapsSegment(edge)
		}
		if other.OverlapsBox(b) != (meets && !b.Empty()) {
			t.Fatalf("%d and %d: overlap is %v", other, b, other.OverlapsBox(b))
		}
	}
}

func TestRaysAgainstBigFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 16))
	for range 4000 {
		p, radius := geoScene(r)
		ray, wall, c := Ray{p[0], p[1]}, Segment{p[2], p[3]}, Circle{p[2], radius}
		b, d, mirror := wall.bounds(), geoTo(Vec2{}, ray.Dir), Ray{geoMirror(p[0]), geoMirror(p[1])}
		var hits, mirrored [3]Hit
		var ok [3]bool
		hits[0], ok[0] = ray.CastBox(b)
		hits[1], ok[1] = ray.CastCircle(c)
		hits[2], ok[2] = ray.CastSegment(wall)
		mirrored[0], _ = mirror.CastBox(b.MirrorX())
		mirrored[1], _ = mirror.CastCircle(c.MirrorX())
		mirrored[2], _ = mirror.CastSegment(wall.MirrorX())
		var spans [3]geoSpan
		if ray.Dir != (Vec2{}) {
			spans = [3]geoSpan{geoBoxSpan(p[0], d, b), geoCircleSpan(p[0], d, c), geoSegmentSpan(p[0], d, wall)}
		}
		for i, span := range spans {
			h := hits[i]
			right := ok[i] == (span.met && (span.out.Sign() > 0 || i == 2 && span.out.Sign() == 0)) &&
				mirrored[i] == Hit{h.Dist, geoMirror(h.Point), geoMirror(h.Normal)}
			if right && ok[i] {
				at := span.in
				if at.Sign() < 0 {
					at = geoOf(0)
				}
				x, y := geoOf(p[0].X).add(at.mul(d[0])), geoOf(p[0].Y).add(at.mul(d[1]))
				right = at.mul(d.dot(d).root()).is(h.Dist) && x.is(h.Point.X) && y.is(h.Point.Y) &&
					(h.Normal.Len()-One).Abs() <= 1 && h.Normal.Dot(ray.Dir.Normalize()) <= 2
				switch {
				case span.in.Sign() < 0:
					right = right && h.Normal == ray.Dir.Neg().Normalize()
				case i == 0:
					right = right &&
						(h.Normal.X == 0 || h.Point.X == b.Min.X || h.Point.X == b.Max.X) &&
						(h.Normal.Y == 0 || h.Point.Y == b.Min.Y || h.Point.Y == b.Max.Y)
				case i == 1:
					k := geoOf(One).div(geoOf(radius))
					right = right && x.sub(geoOf(c.Center.X)).mul(k).is(h.Normal.X) && y.sub(geoOf(c.Center.Y)).mul(k).is(h.Normal.Y)
				case span.in.cmp(span.out) == 0:
					right = right && h.Normal.Dot(wall.A.to(wall.B).unit()).Abs() <= 1
				}
			}
			if !right {
				t.Fatalf("%d, radius %d, shape %d: hit %d, %v; in a mirror %d", p, radius, i, h, ok[i], mirrored[i])
			}
		}
	}
}

// geoResults calls every composite function.
func geoResults(p [4]Vec2, k Q32, n int) (out struct {
	vec2     [7]Vec2
	vec3     [6]Vec3
	quat     [5]Quat
	hits     [3]Hit
	scalars  [5]Q32
	overlaps [5]bool
}) {
	v, w, part := Vec3{p[0].X, p[0].Y, p[2].X}, Vec3{p[1].X, p[1].Y, p[2].Y}, k&(One-1)
	q, u, raw := AxisAngle(v, k), AxisAngle(w, p[3].X), Quat{v.X, v.Y, v.Z, k}
	ray, s, c := Ray{p[0], p[1]}, Segment{p[2], p[3]}, Circle{p[2], k}
	b, other := s.bounds(), Segment{p[0], p[1]}
	out.vec2 = [...]Vec2{
		p[0].Normalize(), p[0].Rotate(k), p[0].Lerp(p[1], part), p[0].MoveTowards(p[1], k), p[0].ClampLen(k),
		s.Closest(p[0]), DequantizeVec2(p[0].Quantize(b.Min, b.Max, n), b.Min, b.Max, n),
	}
	out.vec3 = [...]Vec3{
		v.Normalize(), w.Rotate(q), w.Rotate(raw), v.Cross(w), v.MoveTowards(w, k), DequantizeVec3(v.Quantize(w.Neg(), w, n), w.Neg(), w, n),
	}
	out.quat = [...]Quat{q.Mul(u), raw.Normalize(), q.Nlerp(u, part), q.Slerp(u, part), raw.Slerp(u, part)}
	out.hits[0], _ = ray.CastBox(b)
	out.hits[1], _ = ray.CastCircle(c)
	out.hits[2], _ = ray.CastSegment(s)
	out.scalars = [...]Q32{p[0].Angle(), p[0].AngleTo(p[1]), v.AngleTo(w), v.Dist(w), DequantizeAngle(QuantizeAngle(k, n), n)}
	out.overlaps = [...]bool{other.Overlaps(s), other.OverlapsBox(b), other.OverlapsCircle(c), c.OverlapsBox(other.bounds()), c.Contains(p[0])}
	return out
}

// Replays depend on these bits. A change that moves the digest breaks them.
func TestGeometryGolden(t *testing.T) {
	source, digest := rand.NewPCG(17, 18), sha256.New()
	draw := func() Q32 { return Q32(source.Uint64()) >> (source.Uint64() % 64) }
	for i := range 2000 {
		p := [4]Vec2{{draw(), draw()}, {draw(), draw()}, {draw(), draw()}, {draw(), draw()}}
		out := geoResults(p, draw(), i%36-1)
		_, _ = fmt.Fprintf(digest, "%d %d %d %d %d %v\n", out.vec2, out.vec3, out.quat, out.hits, out.scalars, out.overlaps)
	}
	if got, want := fmt.Sprintf("%x", digest.Sum(nil)[:16]), "203012320051cebfa8e590b7f4a04f3c"; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
}

func TestGeometryNeitherPanicsNorAllocates(t *testing.T) {
	r, edges := rand.New(rand.NewPCG(19, 20)), []Q32{math.MinInt64, Min, -One, -1, 0, 1, 3, 1 << 62, Max}
	draw := func() Q32 { return edges[r.IntN(len(edges))] }
	for range 3000 {
		geoResults([4]Vec2{{draw(), draw()}, {draw(), draw()}, {draw(), draw()}, {draw(), draw()}}, draw(), r.IntN(80)-10)
	}
	p := [4]Vec2{{-9 * One, One}, {3, 0}, {One, 0}, {2 * One, 5 * One}}
	testkit.NoAllocs(t, func() { geoResults(p, 2*One+Half, 8) })
}

func TestClosestPointOfSegment(t *testing.T) {
	s := Segment{Vec2{Min, Min}, Vec2{Max - 9, Max - 9}}
	for p, want := range map[Vec2]Vec2{{3, 0}: {2, 2}, {-3, 0}: {-2, -2}, {Max, Max}: s.B, s.A: s.A} {
		if got := s.Closest(p); got != want || !s.Contains(got) {
			t.Errorf("closest to %d is %d, want %d", p, got, want)
		}
	}
}
