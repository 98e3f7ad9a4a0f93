package fixed

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestQuantize(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for n := 2; n <= 32; n++ {
		m := int32(lastCode(n))
		for range 100 {
			v := geoVec3(r)
			lo := min(v.X, v.Y)
			hi := max(v.X, v.Y)
			x := v.Z
			if lo == hi {
				continue
			}
			code := Quantize(x, lo, hi, n)
			at := x.Clamp(lo, hi)
			want := nearestQuotient(geoMul(wide(Q32(m)), geoSum(geoDiff(at, lo), geoDiff(at, hi))), geoDiff(hi, lo))
			symmetric := Quantize(-x, -hi, -lo, n) == -code
			comesBack := gap(Dequantize(code, lo, hi, n), at) <= gap(lo, hi)/4/uint64(m)+1
			if Q32(code) != want || !symmetric || !comesBack {
				t.Fatalf("%d in [%d, %d] at %d bits is code %d, want %d", x, lo, hi, n, code, want)
			}
			keepsEnds := Dequantize(math.MinInt32, lo, hi, n) == lo && Dequantize(m, lo, hi, n) == hi
			keepsMiddle := Dequantize(Quantize(0, -hi, hi, n), -hi, hi, n) == 0
			if !keepsEnds || !keepsMiddle {
				t.Fatalf("[%d, %d] at %d bits loses an end or the middle", lo, hi, n)
			}
			code = wrapCode(int32(r.Uint32()), n)
			if a := DequantizeAngle(code, n); QuantizeAngle(a, n) != code || QuantizeAngle(-a, n) != wrapCode(-code, n) {
				t.Fatalf("angle code %d at %d bits comes back as %d", code, n, QuantizeAngle(a, n))
			}
		}
	}
	if got := QuantizeAngle(2e9*One, 8); got != int32(math.Round(math.Remainder(2e9, 2*math.Pi)*128/math.Pi)) {
		t.Errorf("two billion radians is code %d", got)
	}
}
