package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// geoScene draws points from a coarse grid at any scale, where shapes often touch exactly, or from the whole range.
func geoScene(r *rand.Rand) (p [4]Vec2, radius Q32) {
	scale := []Q32{1, One, 1e8 * One, Max / 4}[r.IntN(4)]
	wild := r.IntN(3) == 0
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
	clamped := x == Max && off > 0 || x == Min && off < 0
	return math.Abs(off) <= 0.51 || clamped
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
			s.met = s.met && lo.Sign()*hi.Sign() <= 0
			s.inside = s.inside && lo.Sign()*hi.Sign() < 0
			continue
		}
		lo, hi = lo.div(d[i]), hi.div(d[i])
		if lo.cmp(hi) > 0 {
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
	a := geoTo(from, s.A)
	b := geoTo(from, s.B)
	e := geoTo(s.A, s.B)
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
		s := Segment{p[0], p[1]}
		wall := Segment{p[2], p[3]}
		c := Circle{p[2], radius}
		b := wall.bounds()
		d := geoTo(s.A, s.B)
		one := geoOf(1)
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
		mirrored := [3]bool{m.OverlapsBox(b.MirrorX()), m.OverlapsCircle(c.MirrorX()), wall.MirrorX().Overlaps(m)}
		if got != want || got != mirrored {
			t.Fatalf("%d, radius %d: overlaps %v, want %v", p, radius, got, want)
		}
		other := Circle{p[0], p[1].X}
		apart := geoTo(p[0], p[2])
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

// geoHitIsRight checks a hit on a Box, a Circle or a Segment against the stretch of the ray's line that is in it.
func geoHitIsRight(ray Ray, shape any, span geoSpan, h Hit) bool {
	at := span.in
	d := geoTo(Vec2{}, ray.Dir)
	if at.Sign() < 0 {
		at = geoOf(0)
	}
	x, y := geoOf(ray.Origin.X).add(at.mul(d[0])), geoOf(ray.Origin.Y).add(at.mul(d[1]))
	rightPlace := at.mul(d.dot(d).root()).is(h.Dist) && x.is(h.Point.X) && y.is(h.Point.Y)
	unitNormal := (h.Normal.Len() - One).Abs() <= 1
	facesRay := h.Normal.Dot(ray.Dir.Normalize()) <= 2
	if !rightPlace || !unitNormal || !facesRay {
		return false
	}
	if span.in.Sign() < 0 {
		return h.Normal == ray.Dir.Neg().Normalize()
	}
	switch s := shape.(type) {
	case Box:
		onEdgeX := h.Normal.X == 0 || h.Point.X == s.Min.X || h.Point.X == s.Max.X
		onEdgeY := h.Normal.Y == 0 || h.Point.Y == s.Min.Y || h.Point.Y == s.Max.Y
		return onEdgeX && onEdgeY
	case Circle:
		k := geoOf(One).div(geoOf(s.Radius))
		return x.sub(geoOf(s.Center.X)).mul(k).is(h.Normal.X) && y.sub(geoOf(s.Center.Y)).mul(k).is(h.Normal.Y)
	case Segment:
		return span.in.cmp(span.out) != 0 || h.Normal.Dot(s.A.to(s.B).unit()).Abs() <= 1
	}
	return false
}

func TestRaysAgainstBigFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 16))
	for range 4000 {
		p, radius := geoScene(r)
		ray := Ray{p[0], p[1]}
		wall := Segment{p[2], p[3]}
		c := Circle{p[2], radius}
		b := wall.bounds()
		d := geoTo(Vec2{}, ray.Dir)
		mirror := Ray{geoMirror(p[0]), geoMirror(p[1])}
		var hits, mirrored [3]Hit
		var ok [3]bool
		hits[0], ok[0] = ray.CastBox(b)
		hits[1], ok[1] = ray.CastCircle(c)
		hits[2], ok[2] = ray.CastSegment(wall)
		mirrored[0], _ = mirror.CastBox(b.MirrorX())
		mirrored[1], _ = mirror.CastCircle(c.MirrorX())
		mirrored[2], _ = mirror.CastSegment(wall.MirrorX())
		shapes := [3]any{b, c, wall}
		var spans [3]geoSpan
		if ray.Dir != (Vec2{}) {
			spans = [3]geoSpan{geoBoxSpan(p[0], d, b), geoCircleSpan(p[0], d, c), geoSegmentSpan(p[0], d, wall)}
		}
		for i, span := range spans {
			h := hits[i]
			leavesAtOnce := i != 2 && span.met && span.out.Sign() == 0 // which is a hit only on a segment
			wantHit := span.met && span.out.Sign() >= 0 && !leavesAtOnce
			right := ok[i] == wantHit && mirrored[i] == Hit{h.Dist, geoMirror(h.Point), geoMirror(h.Normal)}
			if !right || ok[i] && !geoHitIsRight(ray, shapes[i], span, h) {
				t.Fatalf("%d, radius %d, shape %d: hit %d, %v; in a mirror %d", p, radius, i, h, ok[i], mirrored[i])
			}
		}
	}
}

func TestHitPastTheEndOfTheRangeIsClamped(t *testing.T) {
	for _, sign := range []Q32{-1, 1} {
		ray := Ray{Vec2{sign * Max, 0}, Vec2{sign, 1}}
		c := Circle{Vec2{sign * Max, 7 * One}, 5 * One}
		want := Vec2{sign * Max, 3 * One} // 3 further out, if there were room
		h, ok := ray.CastCircle(c)
		if !ok || h.Point != want || !geoHitIsRight(ray, c, geoCircleSpan(ray.Origin, geoTo(Vec2{}, ray.Dir), c), h) {
			t.Errorf("hit %d, %v; want the point %d", h, ok, want)
		}
	}
}

func TestClosestPointOfSegment(t *testing.T) {
	s := Segment{Vec2{Min, Min}, Vec2{Max - 9, Max - 9}}
	for p, want := range map[Vec2]Vec2{{3, 0}: {2, 2}, {-3, 0}: {-2, -2}, {Max, Max}: s.B, s.A: s.A} {
		if got := s.Closest(p); got != want || !s.Contains(got) {
			t.Errorf("closest to %d is %d, want %d", p, got, want)
		}
	}
}

func TestBox(t *testing.T) {
	box := func(x0, y0, x1, y1 int) Box {
		return Box{Vec2{FromInt(x0), FromInt(y0)}, Vec2{FromInt(x1), FromInt(y1)}}
	}
	b := box(1, 1, 5, 5)
	for other, shared := range map[Box]Box{
		box(4, 0, 9, 2): box(4, 1, 5, 2),
		box(2, 2, 3, 3): box(2, 2, 3, 3),
		box(5, 1, 9, 5): {}, // touches
		box(2, 2, 2, 3): {}, // empty
		box(4, 4, 2, 2): {}, // inside out
	} {
		symmetric := b.MirrorX().Intersect(other.MirrorX()) == shared.MirrorX()
		if b.Intersect(other) != shared || other.Overlaps(b) == shared.Empty() || !symmetric {
			t.Errorf("%v and %v share %v, want %v", b, other, b.Intersect(other), shared)
		}
	}
	if got := b.MirrorX().Translate(Vec2{One, One}); got != box(-4, 2, 0, 6) || got.Size() != b.Size() {
		t.Errorf("mirrored and moved: %v", got)
	}
	if !b.Contains(b.Min) || !b.Contains(b.Max) || b.Contains(b.Max.Add(Vec2{Y: Epsilon})) {
		t.Error("a box must contain its edges and nothing beyond")
	}
	if got := (Box{Vec2{Max - 3, -1}, Vec2{Max, 0}}).Center(); got != (Vec2{Max - 1, -1}) {
		t.Errorf("center = %d", got)
	}
}
