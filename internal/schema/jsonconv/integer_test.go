package jsonconv

import (
	"math"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestIntegerIsReadInAnySpellingThatIsExact(t *testing.T) {
	for text, want := range map[string]int64{
		"1E+03": 1000, "1e3": 1000, "1.0E3": 1000, "-1.5e1": -15, "1000e-3": 1, "0.001e6": 1000, "12.": 12, "7.00": 7,
		"-0.0": 0, "0e999999999999": 0, "1e14": 1e14, "-9.223372036854775808e18": math.MinInt64,
	} {
		if got, err := ParseInt(text, 64); err != nil || got != want {
			t.Errorf("%s gives %d and %v", text, got, err)
		}
	}
	for text, want := range map[string]uint64{"-0": 0, "1.8446744073709551615E+19": math.MaxUint64} {
		if got, err := ParseUint(text, 64); err != nil || got != want {
			t.Errorf("%s gives %d and %v", text, got, err)
		}
	}
}

func TestRefusedIntegerGetsItsTrueCause(t *testing.T) {
	for text, want := range map[string]string{
		"1E+03":           `"1E+03" is 1000, which is out of range; write a number from 0 to 255`,
		"-1e0":            "is -1, which is out of range",
		"1.23457E+18":     "looks rounded",
		"15e-1":           "not a whole number",
		"1e-999999999999": "not a whole number",
		"1e999999999999":  "from 0 to 255",
		"1e":              "not a whole number",
	} {
		_, err := ParseUint(text, 8)
		testkit.WantError(t, err, want)
	}
}
