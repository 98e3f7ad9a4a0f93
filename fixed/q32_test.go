package fixed

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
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
	testkit.OK(t, err)
	rows := map[string]int{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		f := functions[fields[0]]
		if fields[0] == "#" {
			continue
		}
		var raw [3]Q32
		for i, field := range fields[1:] {
			raw[i] = Q32(testkit.Must(strconv.ParseInt(field, 10, 64)))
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

func TestAgainstBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		a := operand(r)
		b := operand(r)
		c := operand(r)
		d := operand(r)
		check := func(name string, got, want Q32) {
			if got != want {
				t.Fatalf("%s of %d, %d, %d, %d = %d, want %d", name, a, b, c, d, got, want)
			}
		}
		check("Mul", a.Mul(b), nearestQuotient(times(a, b), wide(One)))
		check("Div", a.Div(b), nearestQuotient(times(a, One), wide(b)))
		check("Sqrt", Sqrt(a), nearestRoot(times(max(a, 0), One)))
		check("Len", Vec2{a, b}.Len(), nearestRoot(new(big.Int).Add(times(a, a), times(b, b))))
		check("Dot", Vec2{a, b}.Dot(Vec2{c, d}), nearestQuotient(new(big.Int).Add(times(a, c), times(b, d)), wide(One)))

		// The length of {k*k, k} is the nearest that a root comes to a tie, and {k*k - 1, k} is just past one.
		k := Q32(r.Int64N(3e9)>>r.IntN(31)) + 2*Epsilon
		check("Len below a tie", Vec2{k * k, k}.Len(), k*k)
		check("Len above a tie", Vec2{k*k - Epsilon, k}.Len(), k*k)
	}
}

// Random operands seldom give a product that only its rounding takes past Max.
func TestMulBesideTheEndsOfTheRange(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	limit := new(big.Int).Lsh(big.NewInt(1), 95)
	for range 2000 {
		x := One + Q32(r.Int64N(int64(3*One))) + 1
		nearest := Q32(new(big.Int).Quo(limit, wide(x)).Int64())
		for _, y := range []Q32{nearest - 1, nearest, nearest + 1, -nearest, -nearest - 1, math.MinInt64} {
			if got, want := x.Mul(y), nearestQuotient(times(x, y), wide(One)); got != want {
				t.Fatalf("Mul of %d, %d = %d, want %d", x, y, got, want)
			}
		}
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

func TestFromInt64(t *testing.T) {
	for n, want := range map[int64]Q32{
		-3: -3 * One, math.MaxInt32: math.MaxInt32 * One, 1 << 31: Max, 1<<32 + 5: Max, math.MaxInt64: Max,
		-math.MaxInt32: -math.MaxInt32 * One, math.MinInt32: Min, math.MinInt64: Min,
	} {
		if got := FromInt64(n); got != want {
			t.Errorf("FromInt64(%d) = %v, want %v", n, got, want)
		}
	}
}

func TestMulInlines(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	// Only on 64-bit targets is the wide product an instruction, which the inliner counts as cheap.
	if bits.UintSize < 64 {
		t.Skip("needs a 64-bit target")
	}
	build := exec.Command("go", "build", "-gcflags=-m", ".")
	if out, err := build.CombinedOutput(); err != nil || !strings.Contains(string(out), "can inline Q32.Mul\n") {
		t.Errorf("the compiler does not inline Q32.Mul (%v)", err)
	}
}
