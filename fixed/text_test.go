package fixed

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
)

func TestParse(t *testing.T) {
	const tie = "0.000000000116415321826934814453125" // half a raw unit
	for text, want := range map[string]Q32{
		"  3  ": 3 * One, "+.5": Half, "5.": 5 * One, "1e-3": 4294967, "\u22121.5": -One - Half, "25E+1": 250 * One,
		"5e\u22121": Half, "-0": 0, "0e999999999999999999999": 0, "1e-999999999999": 0, "010": 10 * One,
		tie: 1, "-" + tie: -1, tie[:len(tie)-1] + "49": 0,
		"2147483647.9999999998": Max, "-2147483648": math.MinInt64,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for cause, texts := range map[string][]string{
		"comma":    {"1,5"},
		"empty":    {"", "  "},
		"NaN":      {"NaN", "-Inf"},
		"too long": {strings.Repeat("1", 1e6)},
		"range":    {"2147483648", "2147483647.9999999999", "-2147483649", "1e999999999", "1e99999999999999999999"},
		"exponent": {"1e", "1e1.5"},
		"digits":   {".", "-", ".-5", "1.2.3", "0x10", "1_000", "1 000", "--1"},
	} {
		for _, text := range texts {
			_, err := Parse(text)
			if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, ErrRange) != (cause == "range") {
				t.Errorf("Parse(%.30q): %v; want an error about %s", text, err, cause)
			}
		}
	}
	if _, err := FromDecimal(decimal.New(1, math.MaxInt32)); !errors.Is(err, ErrRange) {
		t.Errorf("a huge decimal: %v", err)
	}
}

func TestTextIsShortestAndRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		x := operand(r)
		if got, err := Parse(x.String()); got != x || err != nil {
			t.Fatalf("%d prints as %v, which parses as %d, %v", x, x, got, err)
		}
		if got, err := FromDecimal(x.Decimal()); got != x || err != nil {
			t.Fatalf("%d comes back from a decimal as %d, %v", x, got, err)
		}
		if _, fraction, ok := strings.Cut(x.String(), "."); ok {
			if got, err := FromDecimal(x.Decimal().Round(int32(len(fraction) - 1))); got == x && err == nil {
				t.Fatalf("%v has a digit to spare", x)
			}
		}
	}
}

func TestFormat(t *testing.T) {
	for format, want := range map[string]string{
		"%v": "-3.1415926537", "%.3f": "-3.142", "%f": "-3.141593", "%8.2f": "   -3.14", "%-7.1f|": "-3.1   |",
		"%07.2f": "-003.14", "%.2e": "-3.14e+00", "%.3g": "-3.14", "%d": "-13493037705", "%q": `"-3.1415926537"`,
		"%#v": "fixed.Q32(-13493037705)",
	} {
		if got := fmt.Sprintf(format, -Pi); got != want {
			t.Errorf("%s gives %q, want %q", format, got, want)
		}
	}
	if got := fmt.Sprintf("%+v %+.0f", Vec2{One, Half}, Half); got != "{X:1 Y:0.5} +1" {
		t.Errorf("got %q", got)
	}
}

func TestJSON(t *testing.T) {
	values := [3]Q32{2: One}
	if err := json.Unmarshal([]byte(`[3, "\u22120.1", null]`), &values); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(values); string(got) != "[3,-0.1,1]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"[true]", `[""]`, "[1e10]", "[{}]"} {
		if err := json.Unmarshal([]byte(bad), &values); err == nil || values[0] != 3*One {
			t.Errorf("%s: error %v, value %v", bad, err, values[0])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-1.25e3")
	f.Fuzz(func(t *testing.T, text string) {
		if x, err := Parse(text); err == nil && MustParse(x.String()) != x {
			t.Errorf("%q gives %d, which does not round-trip", text, x)
		}
	})
}
