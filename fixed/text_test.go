package fixed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/shopspring/decimal"

	"github.com/isotick/isotick/internal/testing/testkit"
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
			if _, err := ParseQ16(text); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("ParseQ16(%.30q): %v; want an error about %s", text, err, cause)
			}
		}
	}
}

func TestParseQ16(t *testing.T) {
	const tie = "0.00000762939453125"
	for text, want := range map[string]Q16{
		"\u00a0+.5\r\n": HalfQ16, "\u22125.": -5 * OneQ16, "1e-3": 66, "32767.99999": MaxQ16, "-32768": math.MinInt32,
		tie: 1, "-" + tie: -1, tie[:len(tie)-1] + "49": 0, // by way of a Q32 the last would be 1
	} {
		if got, err := ParseQ16(text); got != want || err != nil {
			t.Errorf("ParseQ16(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"32768", "32767.999993", "-32768.00001", "65537"} {
		want := fmt.Sprintf("fixed: %q is out of range; a Q16 runs from -32768 to 32767.99998", text)
		if got, err := ParseQ16(text); got != 0 || !errors.Is(err, ErrRange) || err.Error() != want {
			t.Errorf("ParseQ16(%q) = %d, %v", text, got, err)
		}
	}
}

func TestDecimalExtremes(t *testing.T) {
	for _, d := range []decimal.Decimal{{}, decimal.New(0, math.MaxInt32), decimal.New(-9, math.MinInt32)} {
		x, err := FromDecimal(d)
		y, err16 := FromDecimalQ16(d)
		if x != 0 || y != 0 || errors.Join(err, err16) != nil {
			t.Errorf("exponent %d gives %v, %v and %v, %v", d.Exponent(), x, err, y, err16)
		}
	}
	for named, d := range map[string]decimal.Decimal{
		"2147483648 digits": decimal.New(1, math.MaxInt32), "-3000000000.5 is": decimal.New(-30000000005, -1),
	} {
		_, err := FromDecimal(d)
		_, err16 := FromDecimalQ16(d)
		if !errors.Is(err, ErrRange) || !errors.Is(err16, ErrRange) || !strings.Contains(err.Error(), named) {
			t.Errorf("%s: %v and %v", named, err, err16)
		}
	}
}

type textNumber interface {
	Q32 | Q16
	fmt.Stringer
	Decimal() decimal.Decimal
}

func textProperties[T textNumber](
	t *testing.T, draw func(*rand.Rand) T, parse func(string) (T, error), from func(decimal.Decimal) (T, error),
) {
	edges := func(p *gopter.GenParameters) *gopter.GenResult {
		r := rand.New(rand.NewPCG(p.NextUint64(), 0))
		x := draw(r)
		if r.IntN(4) == 0 { // on or beside a short decimal, where the length of the text changes
			near, _ := from(decimal.New(r.Int64N(2e4)-1e4, -r.Int32N(11)))
			x = near + T(r.IntN(3)-1)
		}
		return gopter.NewGenResult(x, gopter.NoShrinker)
	}
	parameters := gopter.DefaultTestParametersWithSeed(5)
	parameters.MinSuccessfulTests = 2000
	properties := gopter.NewProperties(parameters)
	holds := func(name string, f func(T) bool) { properties.Property(name, prop.ForAll(f, edges)) }
	holds("text round-trips", func(x T) bool {
		got, err := parse(x.String())
		return got == x && err == nil
	})
	holds("a decimal round-trips", func(x T) bool {
		got, err := from(x.Decimal())
		return got == x && err == nil
	})
	holds("JSON round-trips", func(x T) bool {
		var got map[T]T
		data, err := json.Marshal(map[T]T{x: x})
		return err == nil && json.Unmarshal(data, &got) == nil && len(got) == 1 && got[x] == x
	})
	holds("text has no digit to spare", func(x T) bool {
		_, fraction, ok := strings.Cut(x.String(), ".")
		got, err := from(x.Decimal().Round(int32(len(fraction) - 1)))
		return !ok || got != x || err != nil
	})
	var report strings.Builder
	if !properties.Run(gopter.NewFormatedReporter(false, 120, &report)) {
		t.Error(report.String())
	}
}

func TestTextProperties(t *testing.T) {
	t.Run("Q32", func(t *testing.T) { textProperties(t, operand, Parse, FromDecimal) })
	t.Run("Q16", func(t *testing.T) { textProperties(t, q16Operand, ParseQ16, FromDecimalQ16) })
}

func TestFormatMatchesFloats(t *testing.T) {
	// Each value is exact in all three types, and no precision below puts one on a tie.
	for _, value := range []float64{0, 3, -0.6875, 1234.5625, -9.96875} {
		x := Q32(value * float64(One))
		for _, flags := range []string{"", "+", " ", "-", "0", "+0", "-0", "+-", " 0"} {
			for _, width := range []string{"", "2", "14"} {
				for _, verb := range []string{"f", "F", ".0f", ".2f", ".40f", "e", ".1E", "g", ".0g", ".2g", ".9G", "v"} {
					format := "%" + flags + width + verb
					want := fmt.Sprintf(format, value)
					if got, got16 := fmt.Sprintf(format, x), fmt.Sprintf(format, x.Q16()); got != want || got16 != want {
						t.Fatalf("%s gives %q and %q, want %q", format, got, got16, want)
					}
				}
			}
		}
	}
}

func TestScan(t *testing.T) {
	var x, raw Q32
	var y Q16
	_, err := fmt.Sscan(" 1.5\n\u22123", &x, &y)
	if x != One+Half || y != -3*OneQ16 || err != nil {
		t.Errorf("got %v, %v, %v", x, y, err)
	}
	_, err = fmt.Sscanf("-7 ff .5", "%d %x %f", &raw, &y, &x)
	right := raw == -7 && y == 255 && x == Half
	if !right || err != nil {
		t.Errorf("got %d, %d, %v, %v", raw, y, x, err)
	}
	for text, want := range map[string]error{
		"1,5": ErrSyntax, "1e10": ErrRange, " ": io.ErrUnexpectedEOF, "." + strings.Repeat("1", 1e4): ErrSyntax,
	} {
		if _, err := fmt.Sscan(text, &x); !errors.Is(err, want) || x != Half {
			t.Errorf("%.20q gives %v, %v", text, x, err)
		}
	}
	if _, err := fmt.Sscanf("2147483648", "%d", &y); err == nil || y != 255 {
		t.Errorf("too many raw units give %d, %v", y, err)
	}
}

func TestFormat(t *testing.T) {
	for format, want := range map[string]string{
		"%v": "-3.1415926537", "%.3f": "-3.142", "%f": "-3.141593", "%8.2f": "   -3.14", "%-7.1f|": "-3.1   |",
		"%07.2f": "-003.14", "%.2e": "-3.14e+00", "%.3g": "-3.14", "%d": "-13493037705", "%q": `"-3.1415926537"`,
		"%#v": "fixed.Q32(-13493037705)", "%t": "%!t(fixed.Q32=-3.1415926537)", "%#x": "-0x3243f6a89", "%#.0f": "-3.",
		"%.2v": "-3.14", "%14s": " -3.1415926537",
	} {
		if got := fmt.Sprintf(format, -Pi); got != want {
			t.Errorf("%s gives %q, want %q", format, got, want)
		}
	}
	if got := fmt.Sprintf("%v %#[1]v %.3f", PiQ16, -EpsilonQ16); got != "3.14159 fixed.Q16(205887) 0.000" {
		t.Errorf("got %q", got)
	}
	if got := fmt.Sprintf("%+v %+.0f", Vec2{One, Half}, Half); got != "{X:1 Y:0.5} +1" {
		t.Errorf("got %q", got)
	}
}

func TestJSON(t *testing.T) {
	t.Run("Q32", func(t *testing.T) { textJSON(t, One) })
	t.Run("Q16", func(t *testing.T) { textJSON(t, OneQ16) })
}

func textJSON[T textNumber](t *testing.T, one T) {
	values := [4]T{2: one}
	testkit.OK(t, json.Unmarshal([]byte(`[3, " \u22120.1 ", null, 25E-1]`), &values))
	if got, err := json.Marshal(values); string(got) != "[3,-0.1,1,2.5]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"[true]", `[""]`, `["null"]`, `["1,5"]`, "[1e10]", "[{}]", "[[1]]"} {
		if err := json.Unmarshal([]byte(bad), &values); err == nil || values[0] != 3*one {
			t.Errorf("%s: error %v, value %v", bad, err, values[0])
		}
	}
}

// FuzzParse holds both parsers to a grammar and to math/big's reading of the same text.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-1.25e3", " +.5", "\u22125.", "32767.999992", "2147483647.9999999998", "1,5", "1e-11"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?(\d+))?$`)
	f.Fuzz(func(t *testing.T, text string) {
		plain := strings.ReplaceAll(strings.TrimSpace(text), "\u2212", "-")
		match := grammar.FindStringSubmatch(plain)
		for _, l := range []layout{layout32, layout16} {
			got, err := l.parse(text)
			if errors.Is(err, ErrSyntax) != (match == nil || len(text) > MaxTextLen) {
				t.Fatalf("%q: %v", text, err)
			}
			if errors.Is(err, ErrSyntax) || len(match[1]) > 3 { // math/big would write a long exponent out
				continue
			}
			exact, _ := new(big.Rat).SetString(plain)
			want, _ := new(big.Int).SetString(exact.Mul(exact, big.NewRat(1<<l.places, 1)).FloatString(0), 10)
			fits := want.IsInt64() && want.Int64()>>(2*l.places-1) == want.Int64()>>63
			if fits != (err == nil) || fits && got != want.Int64() {
				t.Fatalf("%q as a %s is %d, %v; want %d", text, l.name, got, err, want)
			}
		}
	})
}
