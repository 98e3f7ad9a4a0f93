package layout

import (
	"errors"
	"math"
	"math/bits"
	"reflect"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
)

// Precision is how a number lies in memory, and how it is rounded for the wire.
type Precision struct {
	Kind plan.Integer
	// Angle is the bits of a turn on the wire, or 0 if the number is no angle.
	Angle int

	fraction int   // bits, of a fixed-point number
	step     int64 // in the number's own units; 0 if it has no step
	turn     int64 // of an angle, in its own units
}

var fractions = map[reflect.Type]int{reflect.TypeFor[fixed.Q32](): 32, reflect.TypeFor[fixed.Q16](): 16}

func precisionOf(typ reflect.Type, set tags.Set) (Precision, error) {
	p := Precision{Kind: plan.IntegerOf(typ), fraction: fractions[typ]}
	switch {
	case p.Kind == plan.Bool:
	case set.Step != 0:
		p.step = max(int64(set.Step)>>(32-p.fraction), 1)
	case set.Angle != 0 && p.fraction != 0:
		p.Angle, p.turn = set.Angle, int64(2*fixed.Pi)>>(32-p.fraction)
	case set.Angle != 0 && (typ.Size() == 8 || typ.Kind() == reflect.Int || typ.Kind() == reflect.Uint):
		return p, errors.New("is tagged as an angle; use radians in a fixed.Q32, or an integer of 8, 16 or 32 bits whose whole range is one turn")
	case set.Angle != 0:
		p.Angle, p.turn = min(set.Angle, typ.Bits()), 1<<typ.Bits()
	}
	return p, nil
}

func (p *Precision) isSmooth() bool { return p.step != 0 || p.Angle != 0 }

// Round returns a smooth number as it goes on the wire: the nearest count of steps, or of parts of a turn.
func (p *Precision) Round(value int64) int64 {
	if p.Angle != 0 {
		within := value % p.turn
		if within < 0 {
			within += p.turn
		}
		spare := 64 - p.Angle
		return (within<<p.Angle + p.turn/2) / p.turn << spare >> spare
	}
	var steps, rest int64
	switch isPowerOfTwo := p.step&(p.step-1) == 0; {
	case p.Kind == plan.Uint64:
		steps, rest = int64(uint64(value)/uint64(p.step)), int64(uint64(value)%uint64(p.step))
	case isPowerOfTwo:
		steps, rest = value>>bits.TrailingZeros64(uint64(p.step)), value&(p.step-1)
	default:
		steps, rest = value/p.step, value%p.step
	}
	if rest < 0 {
		steps, rest = steps-1, rest+p.step
	}
	if rest >= p.step-rest {
		steps++
	}
	return steps
}

// Restore returns the number that Round's result stands for. An angle in radians lies from -π up to π.
func (p *Precision) Restore(rounded int64) int64 {
	switch {
	case p.Angle != 0:
		return rounded * p.turn >> p.Angle
	case p.Kind == plan.Uint64 && uint64(rounded) > math.MaxUint64/uint64(p.step):
		return -1 // the largest
	case p.Kind == plan.Uint64:
		return rounded * p.step
	case rounded > math.MaxInt64/p.step:
		return p.clamp(math.MaxInt64)
	case rounded < math.MinInt64/p.step:
		return p.clamp(math.MinInt64)
	}
	return p.clamp(rounded * p.step)
}

// Distance returns how far b is from a. An angle takes the short way.
func (p *Precision) Distance(a, b int64) float64 {
	if p.Angle != 0 {
		half := p.turn / 2
		return float64(((b-a+half)%p.turn+p.turn)%p.turn - half)
	}
	a, b = p.ordered(a), p.ordered(b)
	if overflows := (b < a) != (b-a < 0); overflows {
		return float64(b) - float64(a)
	}
	return float64(b - a)
}

// Move returns a number that is so far from another, or as far as its type goes.
func (p *Precision) Move(from int64, distance float64) int64 {
	const farthest = 1 << 62
	by := int64(math.Round(min(max(distance, -farthest), farthest)))
	if p.Angle != 0 {
		return from + by
	}
	from = p.ordered(from)
	to := from + by
	switch {
	case by > 0 && to < from:
		to = math.MaxInt64
	case by < 0 && to > from:
		to = math.MinInt64
	}
	return p.ordered(p.clamp(to))
}

// ordered shifts a uint64, whose upper half is held as negative numbers, so that it compares as an int64 does. It is its own inverse.
func (p *Precision) ordered(value int64) int64 {
	if p.Kind == plan.Uint64 {
		return value ^ math.MinInt64
	}
	return value
}

// Negligible reports whether a distance is well under what the wire can show.
func (p *Precision) Negligible(distance float64) bool {
	const parts = 8
	return math.Abs(distance)*parts < float64(max(p.step, p.turn>>p.Angle, parts))
}

// Whole returns a distance in whole units, such as metres.
func (p *Precision) Whole(distance float64) float64 { return math.Ldexp(distance, -p.fraction) }

var ranges = [...]struct{ least, most int64 }{
	plan.Int8:   {math.MinInt8, math.MaxInt8},
	plan.Int16:  {math.MinInt16, math.MaxInt16},
	plan.Int32:  {math.MinInt32, math.MaxInt32},
	plan.Int64:  {math.MinInt64, math.MaxInt64},
	plan.Uint8:  {0, math.MaxUint8},
	plan.Uint16: {0, math.MaxUint16},
	plan.Uint32: {0, math.MaxUint32},
	plan.Uint64: {math.MinInt64, math.MaxInt64}, // See Precision.ordered.
}

func (p *Precision) clamp(value int64) int64 {
	return min(max(value, ranges[p.Kind].least), ranges[p.Kind].most)
}
