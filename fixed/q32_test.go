package fixed

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestVectors(t *testing.T) {
	functions := map[string]func(a, b Q32) Q32{
		"Mul":   Q32.Mul,
		"Div":   Q32.Div,
		"Sqrt":  func(a, _ Q32) Q32 { return Sqrt(a) },
		"Sin":   func(a, _ Q32) Q32 { return Sin(a) },
		"Cos":   func(a, _ Q32) Q32 { return Cos(a) },
		"Tan":   func(a, _ Q32) Q32 { return Tan(a) },
		"Asin":  func(a, _ Q32) Q32 { return Asin(a) },
		"Acos":  func(a, _ Q32) Q32 { return Acos(a) },
		"Atan":  func(a, _ Q32) Q32 { return Atan(a) },
		"Exp":   func(a, _ Q32) Q32 { return Exp(a) },
		"Exp2":  func(a, _ Q32) Q32 { return Exp2(a) },
		"Log":   func(a, _ Q32) Q32 { return Log(a) },
		"Log2":  func(a, _ Q32) Q32 { return Log2(a) },
		"Atan2": Atan2,
		"Pow":   Pow,
		"Len":   func(a, b Q32) Q32 { return Vec2{a, b}.Len() },
	}
	data, err := os.ReadFile("testdata/fixed-vectors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		f := functions[fields[0]]
		if fields[0] == "#" {
			continue
		}
		var raw [3]Q32
		for i, field := range fields[1:] {
			if _, err := fmt.Sscan(field, (*int64)(&raw[i])); err != nil {
				t.Fatal(err)
			}
		}
		if got := f(raw[0], raw[1]); got != raw[len(fields)-2] {
			t.Errorf("%v: got %d", fields, got)
		}
		rows[fields[0]]++
	}
	if len(rows) != len(functions) {
		t.Errorf("some function has no vectors: %v", rows)
	}
}

// operand draws from every magnitude, and often lands on or beside a power of two.
func operand(r *rand.Rand) Q32 {
	x := Q32(r.Uint64()) >> r.IntN(64)
	switch r.IntN(4) {
	case 0:
		x = Epsilon<<r.IntN(64) + Q32(r.IntN(3)-1)
	case 1:
		x &= -Epsilon << r.IntN(40) // trailing zeros make ties
	}
	if r.IntN(2) == 0 {
		return -x
	}
	return x
}

func wide(x Q32) *big.Int { return big.NewInt(int64(x)) }

func times(a, b Q32) *big.Int { return new(big.Int).Mul(wide(a), wide(b)) }

func clampWide(n *big.Int) Q32 {
	if n.CmpAbs(wide(Max)) > 0 {
		return Max * Q32(n.Sign())
	}
	return Q32(n.Int64())
}

func nearestQuotient(num, den *big.Int) Q32 {
	q, r := new(big.Int).QuoRem(num, den, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(den) >= 0 {
		q.Add(q, big.NewInt(int64(num.Sign()*den.Sign())))
	}
	return clampWide(q)
}

func nearestRoot(n *big.Int) Q32 {
	twice := new(big.Int).Sqrt(new(big.Int).Lsh(n, 2))
	return clampWide(twice.Rsh(twice.Add(twice, big.NewInt(1)), 1))
}

func TestAgainstBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		a, b, c, d := operand(r), operand(r), operand(r), operand(r)
		check := func(name string, got, want Q32) {
			if got != want {
				t.Fatalf("%s of %d, %d, %d, %d = %d, want %d", name, a, b, c, d, got, want)
			}
		}
		check("Mul", a.Mul(b), nearestQuotient(times(a, b), wide(One)))
		if b != 0 {
			check("Div", a.Div(b), nearestQuotient(times(a, One), wide(b)))
		}
		check("Sqrt", Sqrt(a), nearestRoot(times(max(a, 0), One)))
		check("Len", Vec2{a, b}.Len(), nearestRoot(new(big.Int).Add(times(a, a), times(b, b))))
		check("Dot", Vec2{a, b}.Dot(Vec2{c, d}), nearestQuotient(new(big.Int).Add(times(a, c), times(b, d)), wide(One)))

		// The length of {k*k, k} is the nearest that a root comes to a tie, and {k*k - 1, k} is just past one.
		k := Q32(r.Int64N(3e9)>>r.IntN(31)) + 2*Epsilon
		check("Len below a tie", Vec2{k * k, k}.Len(), k*k)
		check("Len above a tie", Vec2{k*k - Epsilon, k}.Len(), k*k)
	}
}

func TestScalars(t *testing.T) {
	const lowest = Q32(math.MinInt64)
	for i, c := range [][2]Q32{
		{FromInt(-3), -3 * One}, {FromInt(math.MinInt32), Min}, {FromInt(math.MinInt), Min},
		{FromInt(math.MaxInt32), math.MaxInt32 * One},
		{FromRatio(-1, 2), -Half}, {FromRatio(2, 3), 2863311531}, {FromRatio(1, 0), Max}, {FromRatio(0, 0), 0},
		{lowest.Abs(), Max}, {(-One).Abs(), One},
		{(-Half).Floor(), -One}, {Half.Floor(), 0}, {Min.Floor(), Min},
		{(-Half).Ceil(), 0}, {Half.Ceil(), One}, {Max.Ceil(), Max}, {One.Ceil(), One},
		{Half.Round(), One}, {(-Half).Round(), -One}, {(Half - Epsilon).Round(), 0}, {Max.Round(), Max},
		{Pi.Clamp(0, One), One}, {(-Pi).Clamp(0, One), 0}, {Half.Clamp(0, One), Half},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d = %v, want %v", i, c[0], c[1])
		}
	}
	got := [...]int{(-Pi).Int(), Pi.Int(), lowest.Sign(), Q32(0).Sign(), Epsilon.Sign()}
	if want := [...]int{-3, 3, -1, 0, 1}; got != want {
		t.Errorf("Int and Sign = %v, want %v", got, want)
	}
}

func BenchmarkArithmetic(b *testing.B) {
	const n = 1 << 16 // a short array would flatter branchy code
	r := rand.New(rand.NewPCG(1, 2))
	var x, y, out [n]Q32
	for i := range x {
		x[i], y[i] = Q32(r.Int64N(int64(200*One)))-100*One, Q32(r.Int64N(int64(100*One)))+Half
	}
	b.Run("Mul", func(b *testing.B) {
		for i := range uint(b.N) {
			out[i%n] = x[i%n].Mul(y[i%n])
		}
	})
	b.Run("Div", func(b *testing.B) {
		for i := range uint(b.N) {
			out[i%n] = x[i%n].Div(y[i%n])
		}
	})
	b.Run("Sqrt", func(b *testing.B) {
		for i := range uint(b.N) {
			out[i%n] = Sqrt(y[i%n])
		}
	})
	b.Run("Normalize", func(b *testing.B) {
		for i := range uint(b.N) {
			out[i%n] = Vec2{x[i%n], y[i%n]}.Normalize().X
		}
	})
}
