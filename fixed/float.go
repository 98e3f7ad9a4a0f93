package fixed

import "math"

// FromFloat64 returns f correctly rounded. An infinity or a value out of range is clamped to [Min, Max], and NaN gives 0.
//
// It is for editors, importers and other tools that prepare a game's data, and for reading an analog input. The conversion is
// the same on every machine, but the arithmetic that made f may not be, so the analyzer reports a call that the simulation can
// reach. There, write a number with [FromRatio] or [MustParse].
func FromFloat64(f float64) Q32 { return roundFloat(f * float64(One)) }

// FromFloat64Q16 is [FromFloat64] for a Q16. It rounds once.
func FromFloat64Q16(f float64) Q16 { return clamp16(roundFloat(f * float64(OneQ16))) }

// roundFloat rounds a count of raw units. It converts only what is in range, since CPUs differ in what they make of the rest.
func roundFloat(raw float64) Q32 {
	switch {
	case math.IsNaN(raw):
		return 0
	case raw >= 1<<63:
		return Max
	case raw <= -(1 << 63):
		return Min
	}
	return Q32(math.Round(raw))
}
