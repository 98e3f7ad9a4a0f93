package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func geoVec3(r *rand.Rand) Vec3 {
	return Vec3{max(operand(r), Min), max(operand(r), Min), max(operand(r), Min)}
}

func geoFlat(v Vec3) Vec2 { return Vec2{v.X, v.Y} }

func geoSum(terms ...*big.Int) *big.Int {
	sum := new(big.Int)
	for _, term := range terms {
		sum.Add(sum, term)
	}
	return sum
}

func geoMul(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }

func geoDiff(a, b Q32) *big.Int { return new(big.Int).Sub(wide(a), wide(b)) }

func geoSquare(v, w Vec3) *big.Int {
	x := geoDiff(v.X, w.X)
	y := geoDiff(v.Y, w.Y)
	z := geoDiff(v.Z, w.Z)
	return geoSum(geoMul(x, x), geoMul(y, y), geoMul(z, z))
}

func geoRound(terms ...*big.Int) Q32 { return nearestQuotient(geoSum(terms...), wide(One)) }

func TestVectorsAgainstBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 6000 {
		v := geoVec3(r)
		w := geoVec3(r)
		u := geoVec3(r)
		k := max(operand(r), Min)
		if i%2 == 0 {
			v.Z = 0
			w.Z = 0
			u.Z = 0
		}
		square := geoSquare(v, w)
		if i%3 == 0 {
			k = nearestRoot(square) - Q32(r.IntN(2))
		}
		p, q := Quat{v.X, v.Y, v.Z, k}, Quat{w.X, w.Y, w.Z, u.X}
		checks := map[string]bool{
			"Dot":         v.Dot(w) == geoRound(times(v.X, w.X), times(v.Y, w.Y), times(v.Z, w.Z)),
			"Cross":       v.Cross(w).Y == geoRound(times(v.Z, w.X), times(-v.X, w.Z)),
			"Len":         v.Len() == nearestRoot(geoSquare(v, Vec3{})),
			"Dist":        v.Dist(w) == nearestRoot(square),
			"Within":      v.Within(w, k) == (k >= 0 && square.Cmp(times(k, k)) <= 0),
			"CompareDist": v.CompareDist(w, u) == square.Cmp(geoSquare(v, u)) && v.CompareDist(w, w) == 0,
			"Quat.Mul":    p.Mul(q).W == geoRound(times(k, u.X), times(-v.X, w.X), times(-v.Y, w.Y), times(-v.Z, w.Z)),
			"mirror":      v.Neg().MoveTowards(w.Neg(), k) == v.MoveTowards(w, k).Neg(),
		}
		if i%2 == 0 {
			a, b := geoFlat(v), geoFlat(w)
			checks["Vec2.Dist"] = a.Dist(b) == v.Dist(w)
			checks["Vec2.Within"] = a.Within(b, k) == v.Within(w, k)
			checks["Vec2.Cross"] = a.Cross(b) == v.Cross(w).Z
			checks["Vec2.CompareDist"] = a.CompareDist(b, geoFlat(u)) == v.CompareDist(w, u)
			checks["Vec2.MoveTowards"] = a.MoveTowards(b, k) == geoFlat(v.MoveTowards(w, k))
			checks["Vec2.ClampLen"] = a.ClampLen(k) == geoFlat(v.ClampLen(k))
			checks["Vec2.Lerp"] = a.Lerp(b, k) == geoFlat(v.Lerp(w, k))
			checks["Rotate"] = Vec2{-a.X, a.Y}.Rotate(-k) == Vec2{-a.Rotate(k).X, a.Rotate(k).Y}
		}
		at := v.MoveTowards(w, k)
		switch {
		case k <= 0:
			checks["stays"] = at == v
		case v.Within(w, k):
			checks["arrives"] = at == w
		default:
			checks["steps"] = at != v && (v.Dist(at)-k).Abs() <= 2 && w.CompareDist(at, v) < 0
			checks["does not overshoot"] = Segment{geoFlat(v), geoFlat(w)}.bounds().Contains(geoFlat(at))
		}
		for name, ok := range checks {
			if !ok {
				t.Fatalf("%s is wrong for %d, %d, %d and %d", name, v, w, u, k)
			}
		}
	}
}

// The float shortcut must never show, least of all beside a tie.
func TestNormalizeKeepsToItsFormula(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for i := range 60_000 {
		v := geoVec3(r)
		if i%2 == 0 {
			x := Q32(r.Int64N(1<<32))<<30 + 1<<29 + Q32(r.Int64N(1<<15)-1<<14)>>r.IntN(15)
			v = Vec3{x, roundRoot(uint128{1 << 60, 0}.sub(product(magnitude(x), magnitude(x)))), 0}
		}
		space, plane := normalize([4]Q32{v.X, v.Y, v.Z}), normalize([4]Q32{v.X, v.Y})
		if v.Normalize() != (Vec3{space[0], space[1], space[2]}) || geoFlat(v).Normalize() != (Vec2{plane[0], plane[1]}) {
			t.Fatalf("%d normalizes to %d and %d, want %d and %d", v, v.Normalize(), geoFlat(v).Normalize(), space, plane)
		}
		want := float64(v.Z) / math.Hypot(math.Hypot(float64(v.X), float64(v.Y)), float64(v.Z))
		if math.Abs(space[2].Float64()-want) > Epsilon.Float64() {
			t.Fatalf("%d normalizes to %d", v, space)
		}
	}
}

func TestRotations(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	near := func(name string, got, want Vec3) {
		t.Helper()
		if !got.Within(want, 16) {
			t.Fatalf("%s: got %d, want %d", name, got, want)
		}
	}
	for range 2000 {
		axis := geoVec3(r)
		v := geoVec3(r).Normalize()
		a := Q32(r.Int64N(int64(3*One))) >> r.IntN(20)
		if axis == (Vec3{}) {
			continue
		}
		q := AxisAngle(axis, a)
		p := AxisAngle(geoVec3(r), operand(r))
		n := axis.Normalize()
		sin, cos := SinCos(a)
		near("Rodrigues", v.Rotate(q), v.Scale(cos).Add(n.Cross(v).Scale(sin)).Add(n.Scale(n.Dot(v).Mul(One-cos))))
		near("product", v.Rotate(q.Mul(p)), v.Rotate(p).Rotate(q))
		near("inverse", v.Rotate(q).Rotate(q.Inverse()), v)
		part := Q32(r.Uint32())
		end := q.Mul(p)
		near("Slerp", v.Rotate(p.Slerp(Quat{-end.X, -end.Y, -end.Z, -end.W}, part)), v.Rotate(p).Rotate(AxisAngle(axis, a.Mul(part))))
		near("Nlerp", v.Rotate(p.Nlerp(end, Half)), v.Rotate(p.Slerp(end, Half)))
		if p.Slerp(q, 0) != p || p.Slerp(q, One) != q {
			t.Fatalf("Slerp from %d to %d misses an end", p, q)
		}
		if got := (Vec3{-v.X, v.Y, v.Z}).Rotate(Quat{q.X, -q.Y, -q.Z, q.W}); (Vec3{-got.X, got.Y, got.Z}) != v.Rotate(q) {
			t.Fatalf("%d turns differently by %d in a mirror", v, q)
		}
		turned := Vec2{1e9 * One, 0}.Rotate(a)
		near("angles", Vec3{turned.Angle(), turned.AngleTo(Vec2{3, 0}), Vec3{0, turned.X, turned.Y}.AngleTo(Vec3{Y: 3})}, Vec3{a, -a, a})
	}
}

func TestNormalize(t *testing.T) {
	for v, want := range map[Vec2]Vec2{
		{}:                     {},
		{3, -4}:                {2576980378, -3435973837},
		{6e8 * One, 8e8 * One}: {2576980378, 3435973837},
		{math.MinInt64, 0}:     {-One, 0},
		{Max, Min}:             {3037000500, -3037000500},
	} {
		if got := v.Normalize(); got != want {
			t.Errorf("%d normalizes to %d, want %d", v, got, want)
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		v := Vec2{max(operand(r), Min), max(operand(r), Min)}
		got := v.Normalize()
		length := math.Hypot(v.X.Float64(), v.Y.Float64())
		off := math.Max(math.Abs(got.X.Float64()-v.X.Float64()/length), math.Abs(got.Y.Float64()-v.Y.Float64()/length))
		if off > Epsilon.Float64() || v.Neg().Normalize() != got.Neg() {
			t.Fatalf("%d normalizes to %d, and its opposite to %d", v, got, v.Neg().Normalize())
		}
	}
}
