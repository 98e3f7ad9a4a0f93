package fixed

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// geoResults calls every composite function.
func geoResults(p [4]Vec2, k Q32, n int) (out struct {
	vec2     [7]Vec2
	vec3     [6]Vec3
	quat     [5]Quat
	hits     [3]Hit
	scalars  [5]Q32
	overlaps [5]bool
}) {
	v := Vec3{p[0].X, p[0].Y, p[2].X}
	w := Vec3{p[1].X, p[1].Y, p[2].Y}
	part := k & (One - 1)
	q := AxisAngle(v, k)
	u := AxisAngle(w, p[3].X)
	raw := Quat{v.X, v.Y, v.Z, k}
	ray := Ray{p[0], p[1]}
	s := Segment{p[2], p[3]}
	c := Circle{p[2], k}
	b := s.bounds()
	other := Segment{p[0], p[1]}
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
	source := rand.NewPCG(17, 18)
	digest := sha256.New()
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
	r := rand.New(rand.NewPCG(19, 20))
	edges := []Q32{math.MinInt64, Min, -One, -1, 0, 1, 3, 1 << 62, Max}
	draw := func() Q32 { return edges[r.IntN(len(edges))] }
	for range 3000 {
		geoResults([4]Vec2{{draw(), draw()}, {draw(), draw()}, {draw(), draw()}, {draw(), draw()}}, draw(), r.IntN(80)-10)
	}
	p := [4]Vec2{{-9 * One, One}, {3, 0}, {One, 0}, {2 * One, 5 * One}}
	testkit.NoAllocs(t, func() { geoResults(p, 2*One+Half, 8) })
}
