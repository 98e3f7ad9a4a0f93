package fixed_test

import (
	"encoding/json"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/isotick/isotick/fixed"
)

func ExampleParse() {
	for _, text := range []string{" +.5 ", "1e-3", "1,5", "3e9"} {
		fmt.Println(fixed.Parse(text))
	}
	// Output:
	// 0.5 <nil>
	// 0.001 <nil>
	// 0 fixed: "1,5" is not a decimal number: it has a comma; use a point for the fraction, and no thousands separator
	// 0 fixed: "3e9" is out of range; a Q32 runs from -2147483648 to 2147483647.9999999998
}

func ExampleQ32_Format() {
	fmt.Printf("%v|%8.3f|%.2e|%d\n", fixed.Pi, fixed.Pi, fixed.Pi, fixed.Pi)
	// Output: 3.1415926537|   3.142|3.14e+00|13493037705
}

func ExampleQ32_UnmarshalJSON() {
	var body struct{ Speed, Gravity fixed.Q32 }
	err := json.Unmarshal([]byte(`{"speed": 3, "gravity": "-9.81"}`), &body)
	fmt.Println(body.Speed == 3*fixed.One, body.Gravity, err)
	// Output: true -9.81 <nil>
}

func ExampleFromDecimal() {
	tenth, err := fixed.FromDecimal(decimal.New(1, -1))
	fmt.Println(tenth, tenth.Decimal(), err)
	// Output: 0.1 0.1000000000931322574615478515625 <nil>
}

func ExampleQ32_MulDiv() {
	gold := fixed.FromInt(1_000_000)
	share := fixed.FromInt(30_000)
	shares := fixed.FromInt(40_000)
	fmt.Println(gold.MulDiv(share, shares)) // gold.Mul(share) alone would be clamped
	// Output: 750000
}

func ExampleQ32_Lerp() {
	fmt.Println(fixed.FromInt(-2e9).Lerp(fixed.FromInt(2e9), fixed.FromRatio(3, 4)))
	// Output: 1000000000
}

func ExampleQ16() {
	heading := fixed.MustParseQ16("0.5") // four bytes of state
	rise := fixed.Sin(heading.Q32()).Q16()
	fmt.Println(rise, rise.Mul(2*fixed.OneQ16), fixed.FromInt(40_000).Q16())
	// Output: 0.47943 0.95886 32767.99998
}

func ExampleFromDegrees() {
	quarterTurn := fixed.FromDegrees(90 * fixed.One)
	fmt.Println(quarterTurn == fixed.HalfPi, fixed.Sin(quarterTurn), quarterTurn.Degrees())
	// Output: true 1 90
}

func ExampleQ32_AddSat() {
	gold := fixed.FromInt(2e9)
	fmt.Println(gold+gold, gold.AddSat(gold) == fixed.Max)
	// Output: -294967296 true
}

func ExampleFromFloat64() {
	slider := 0.1 // from a level editor
	fmt.Println(fixed.FromFloat64(slider), fixed.FromFloat64(1e30) == fixed.Max)
	// Output: 0.1 true
}
