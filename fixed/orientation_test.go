package fixed

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Bounds on the errors, in raw units. docs/geometry.md has the largest that a soak finds.
const (
	eulerBound     = 3     // on each component of Euler
	anglesBound    = 0.501 // on each angle of Quat.Euler
	lookAtBound    = 2     // on each component of LookAt
	roundTripBound = 12    // on each component of Euler(q.Euler())
)

type exactVec [3]exact

func exactVecOf(v Vec3) exactVec { return exactVec{exactQ(v.X), exactQ(v.Y), exactQ(v.Z)} }

func (v exactVec) dot(w exactVec) exact {
	return v[0].mul(w[0]).add(v[1].mul(w[1])).add(v[2].mul(w[2]))
}

func (v exactVec) cross(w exactVec) (product exactVec) {
	for i := range product {
		j, k := (i+1)%3, (i+2)%3
		product[i] = v[j].mul(w[k]).sub(v[k].mul(w[j]))
	}
	return product
}

func (v exactVec) unit() exactVec {
	length := v.dot(v).sqrt()
	return exactVec{v[0].div(length), v[1].div(length), v[2].div(length)}
}

// oracleEuler returns X, Y, Z and W by the closed formula.
func oracleEuler(yaw, pitch, roll exact) [4]exact {
	sy, cy := oracleSinCos(yaw.scale(-1))
	sx, cx := oracleSinCos(pitch.scale(-1))
	sz, cz := oracleSinCos(roll.scale(-1))
	return [4]exact{
		cy.mul(sx).mul(cz).add(sy.mul(cx).mul(sz)),
		sy.mul(cx).mul(cz).sub(cy.mul(sx).mul(sz)),
		cy.mul(cx).mul(sz).sub(sy.mul(sx).mul(cz)),
		cy.mul(cx).mul(cz).add(sy.mul(sx).mul(sz)),
	}
}

// oracleAngles returns the Euler angles of a matrix whose columns x, y and z have one length.
func oracleAngles(x, y, z exactVec) (yaw, pitch, roll exact) {
	level := z[0].mul(z[0]).add(z[2].mul(z[2])).sqrt()
	return oracleAtan2(z[0], z[2]), oracleAtan2(z[1].neg(), level), oracleAtan2(x[1], y[1])
}

// oracleAxes returns the columns of q's matrix, times the square of its length.
func oracleAxes(q Quat) (axes [3]exactVec) {
	v := exactVecOf(Vec3{q.X, q.Y, q.Z})
	w := exactQ(q.W)
	for i, axis := range []Vec3{{X: One}, {Y: One}, {Z: One}} {
		e := exactVecOf(axis)
		across := v.cross(e)
		for k := range e {
			straight := e[k].mul(w.mul(w).sub(v.dot(v)))
			axes[i][k] = straight.add(v[k].mul(v[i]).add(across[k].mul(w)).scale(1))
		}
	}
	return axes
}

// rawUnitsOff returns the largest error of a component, against want or its opposite, which is the same rotation.
func rawUnitsOff(got Quat, want [4]exact) float64 {
	var same, opposite float64
	for i, x := range []Q32{got.X, got.Y, got.Z, got.W} {
		same = max(same, exactQ(x).sub(want[i]).abs().scale(32).float())
		opposite = max(opposite, exactQ(x).add(want[i]).abs().scale(32).float())
	}
	return min(same, opposite)
}

// worstOf draws errors, and fails the test at one past the bound.
func worstOf(t *testing.T, bound float64, draw func(r *rand.Rand) (off float64, operands any)) {
	t.Helper()
	count := 500
	if testkit.Soak() {
		count = 100_000
	}
	r := rand.New(rand.NewPCG(27, 28))
	worst := 0.0
	for range count {
		off, operands := draw(r)
		if off > bound {
			t.Fatalf("for %d the result is off by %g raw units", operands, off)
		}
		worst = max(worst, off)
	}
	t.Logf("the largest error of %d is %.3f raw units", count, worst)
}

// drawAngle lands anywhere in a turn, beside a right angle, or anywhere in the range.
func drawAngle(r *rand.Rand) Q32 {
	switch r.IntN(4) {
	case 0:
		return operand(r)
	case 1:
		return Q32(r.IntN(5)-2)*HalfPi + drawNudge(r)
	}
	return Q32(r.Int64N(int64(TwoPi))) - Pi
}

func drawRotation(r *rand.Rand) Quat { return Euler(drawAngle(r), drawAngle(r), drawAngle(r)) }

func TestEulerAgainstTheOracle(t *testing.T) {
	worstOf(t, eulerBound, func(r *rand.Rand) (float64, any) {
		a := [3]Q32{drawAngle(r), drawAngle(r), drawAngle(r)}
		return rawUnitsOff(Euler(a[0], a[1], a[2]), oracleEuler(exactQ(a[0]), exactQ(a[1]), exactQ(a[2]))), a
	})
}

func TestEulerAnglesAgainstTheOracle(t *testing.T) {
	worstOf(t, anglesBound, func(r *rand.Rand) (off float64, operands any) {
		q := drawRotation(r)
		if r.IntN(3) == 0 {
			q = Quat{operand(r), operand(r), operand(r), operand(r)}
		}
		axes := oracleAxes(q)
		wantYaw, wantPitch, wantRoll := oracleAngles(axes[0], axes[1], axes[2])
		if wantPitch.abs().nearest() >= HalfPi-gimbalLock {
			return 0, q
		}
		yaw, pitch, roll := q.Euler()
		for _, miss := range []exact{exactQ(yaw).sub(wantYaw), exactQ(pitch).sub(wantPitch), exactQ(roll).sub(wantRoll)} {
			// Pi and -Pi are one angle.
			shorterWay := min(miss.abs().float(), miss.abs().sub(exactPi.scale(1)).abs().float())
			off = max(off, shorterWay*(1<<32))
		}
		return off, q
	})
}

func TestEulerAnglesGiveTheRotationBack(t *testing.T) {
	worstOf(t, roundTripBound, func(r *rand.Rand) (float64, any) {
		q := drawRotation(r)
		return rawUnitsOff(Euler(q.Euler()), [4]exact{exactQ(q.X), exactQ(q.Y), exactQ(q.Z), exactQ(q.W)}), q
	})
}

func TestGimbalLockPutsTheWholeTurnIntoTheYaw(t *testing.T) {
	r := rand.New(rand.NewPCG(29, 30))
	for range 2000 {
		yaw, roll := Q32(r.Int32()), Q32(r.Int32())
		for pitch, want := range map[Q32]Q32{HalfPi: yaw - roll, -HalfPi: yaw + roll} {
			gotYaw, gotPitch, gotRoll := Euler(yaw, pitch, roll).Euler()
			if (gotYaw-want).Abs() > 8 || gotPitch != pitch || gotRoll != 0 {
				t.Fatalf("%d, %d, %d come back as %d, %d, %d", yaw, pitch, roll, gotYaw, gotPitch, gotRoll)
			}
		}
	}
	if yaw, pitch, roll := (Quat{}).Euler(); yaw != 0 || pitch != 0 || roll != 0 {
		t.Errorf("the zero Quat has the angles %v, %v, %v", yaw, pitch, roll)
	}
}

func TestEulerTurnsTheStatedWays(t *testing.T) {
	x, y, z := Vec3{X: One}, Vec3{Y: One}, Vec3{Z: One}
	for name, c := range map[string]struct{ got, want Vec3 }{
		"yaw":               {z.Rotate(Euler(HalfPi, 0, 0)), x},
		"pitch":             {z.Rotate(Euler(0, HalfPi, 0)), y.Neg()},
		"roll":              {x.Rotate(Euler(0, 0, HalfPi)), y},
		"roll before pitch": {x.Rotate(Euler(0, HalfPi, HalfPi)), z},
		"pitch before yaw":  {y.Rotate(Euler(HalfPi, HalfPi, 0)), x},
	} {
		if !c.got.Within(c.want, 8) {
			t.Errorf("%s gives %v, want %v", name, c.got, c.want)
		}
	}
}

func TestLookAtAgainstTheOracle(t *testing.T) {
	worstOf(t, lookAtBound, func(r *rand.Rand) (float64, any) {
		forward, up := geoVec3(r), geoVec3(r)
		switch r.IntN(3) {
		case 0:
			forward, up = Vec3{Z: One}.Rotate(drawRotation(r)), Vec3{Y: One}.Rotate(drawRotation(r))
		case 1:
			up = forward.Add(Vec3{drawNudge(r), drawNudge(r), drawNudge(r)}) // all but parallel
		}
		operands := [2]Vec3{forward, up}
		side := exactVecOf(up).cross(exactVecOf(forward))
		isVertical := forward.X == 0 && forward.Z == 0 // where the oracle's angles are locked
		if side.dot(side).n.Sign() == 0 || isVertical {
			return 0, operands
		}
		got := LookAt(forward, up)
		if got.W < 0 {
			t.Fatalf("for %d W is %d", operands, got.W)
		}
		x, z := side.unit(), exactVecOf(forward).unit()
		return rawUnitsOff(got, oracleEuler(oracleAngles(x, z.cross(x), z))), operands
	})
}

func TestLookAtWithDegenerateDirections(t *testing.T) {
	y := Vec3{Y: One}
	slanted := Vec3{3, -4, 5}
	for name, c := range map[string]struct{ got, want Quat }{
		"zero forward":            {LookAt(Vec3{}, slanted), IdentityQuat()},
		"zero up":                 {LookAt(slanted, Vec3{}), LookAt(slanted, y)},
		"up along forward":        {LookAt(slanted, Vec3{3 * One, -4 * One, 5 * One}), LookAt(slanted, y)},
		"up against forward":      {LookAt(slanted, slanted.Neg()), LookAt(slanted, y)},
		"straight up":             {LookAt(y, y), Euler(0, -HalfPi, 0)},
		"straight down":           {LookAt(Vec3{Y: math.MinInt64}, Vec3{}), Euler(0, HalfPi, 0)},
		"straight up, with an up": {LookAt(y, Vec3{X: -One}), Euler(HalfPi, -HalfPi, 0)},
		"backward":                {LookAt(Vec3{Z: -1}, y), Quat{Y: One}},
	} {
		if c.got.blend(One, c.want, -One).Len() > 2 {
			t.Errorf("%s gives %d, want %d", name, c.got, c.want)
		}
	}
}

func TestOrientationsNeitherPanicNorAllocate(t *testing.T) {
	r := rand.New(rand.NewPCG(31, 32))
	edges := []Q32{math.MinInt64, Min, -One, -1, 0, 1, 1 << 62, Max}
	draw := func() Q32 { return edges[r.IntN(len(edges))] }
	for range 3000 {
		forward, up := Vec3{draw(), draw(), draw()}, Vec3{draw(), draw(), draw()}
		if length := LookAt(forward, up).Len(); (length - One).Abs() > 2 {
			t.Fatalf("LookAt(%d, %d) has the length %v", forward, up, length)
		}
		q := Quat{draw(), draw(), draw(), draw()}
		if yaw, pitch, roll := q.Euler(); yaw.Abs() > Pi || pitch.Abs() > HalfPi || roll.Abs() > Pi {
			t.Fatalf("%d has the angles %v, %v, %v", q, yaw, pitch, roll)
		}
	}
	testkit.NoAllocs(t, func() { Euler(LookAt(Vec3{One, 2 * One, 3 * One}, Vec3{Y: One}).Euler()) })
}
