package portable

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
)

// operands draws numbers of every magnitude, and one time in eight an edge.
type operands struct{ *rand.PCG }

var edges = [...]fixed.Q32{math.MinInt64, fixed.Min, -fixed.HalfPi, -fixed.One, 0, fixed.HalfPi, fixed.Pi, fixed.Max}

func (o operands) q32() fixed.Q32 {
	if o.Uint64()%8 == 0 {
		return edges[o.Uint64()%uint64(len(edges))]
	}
	return fixed.Q32(o.Uint64()) >> (o.Uint64() % 64)
}

func (o operands) q16() fixed.Q16 { return fixed.Q16(o.Uint64()) >> (o.Uint64() % 32) }

func (o operands) vec3() fixed.Vec3 { return fixed.Vec3{X: o.q32(), Y: o.q32(), Z: o.q32()} }

// float gives ties and values out of range often. It does no arithmetic that rounds.
func (o operands) float() float64 {
	if o.Uint64()%8 == 0 {
		return [...]float64{math.NaN(), math.Inf(1), math.Inf(-1), 1 << 31, -(1 << 31), 5e-324}[o.Uint64()%6]
	}
	return math.Ldexp(float64(int64(o.q32()>>11)), -int(o.Uint64()%40))
}

func anglesOf(q fixed.Quat) [3]fixed.Q32 {
	yaw, pitch, roll := q.Euler()
	return [3]fixed.Q32{yaw, pitch, roll}
}

// Replays depend on these bits. The file has a digest of the raw results of each function.
func TestAnglesFloatsAndOrientationsAreAlikeEverywhere(t *testing.T) {
	var digests strings.Builder
	for _, function := range []struct {
		name string
		call func(o operands) any
	}{
		{"FromDegrees", func(o operands) any { return fixed.FromDegrees(o.q32()) }},
		{"FromDegreesQ16", func(o operands) any { return fixed.FromDegreesQ16(o.q16()) }},
		{"Q32.Degrees", func(o operands) any { return o.q32().Degrees() }},
		{"Q16.Degrees", func(o operands) any { return o.q16().Degrees() }},
		{"Q32.AddSat", func(o operands) any { return o.q32().AddSat(o.q32()) }},
		{"Q16.AddSat", func(o operands) any { return o.q16().AddSat(o.q16()) }},
		{"Q32.SubSat", func(o operands) any { return o.q32().SubSat(o.q32()) }},
		{"Q16.SubSat", func(o operands) any { return o.q16().SubSat(o.q16()) }},
		{"Q32.Frac", func(o operands) any { return o.q32().Frac() }},
		{"Q16.Frac", func(o operands) any { return o.q16().Frac() }},
		{"FromFloat64", func(o operands) any { return fixed.FromFloat64(o.float()) }},
		{"FromFloat64Q16", func(o operands) any { return fixed.FromFloat64Q16(o.float()) }},
		{"LookAt", func(o operands) any { return fixed.LookAt(o.vec3(), o.vec3()) }},
		{"Euler", func(o operands) any { return fixed.Euler(o.q32(), o.q32(), o.q32()) }},
		{"Quat.Euler", func(o operands) any { return anglesOf(fixed.Quat{X: o.q32(), Y: o.q32(), Z: o.q32(), W: o.q32()}) }},
		{"Quat.Euler of Euler", func(o operands) any { return anglesOf(fixed.Euler(o.q32(), o.q32(), o.q32())) }},
	} {
		source := operands{rand.NewPCG(1, 2)}
		digest := sha256.New()
		for range 2000 {
			_, _ = fmt.Fprintf(digest, "%d\n", function.call(source))
		}
		fmt.Fprintf(&digests, "%x %s\n", digest.Sum(nil)[:16], function.name)
	}
	got := digests.String()
	if want := golden(t, "fixed.digests", func() []byte { return []byte(got) }); got != string(want) {
		t.Errorf("the digests are\n%sand on amd64\n%s", got, want)
	}
}
