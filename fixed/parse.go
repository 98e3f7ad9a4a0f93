package fixed

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// MaxTextLen is the longest text that [Parse] reads, in bytes. The exact value of a Q32 takes at most 44.
const MaxTextLen = 256

// The two kinds of refusal, for errors.Is.
var (
	ErrSyntax = errors.New("not a decimal number")
	ErrRange  = errors.New("out of range")
)

// layout is what text needs to know about Q32 or Q16. Each has as many integer bits as fraction bits.
type layout struct {
	name   string
	places uint // binary places
}

var (
	layout32 = layout{"Q32", fractionBits}
	layout16 = layout{"Q16", fractionBits16}
)

func (l layout) highest() int64 { return 1<<(2*l.places-1) - 1 }

func (l layout) rangeError(value string) error {
	return fmt.Errorf("fixed: %s is %w; a %s runs from %s to %s",
		value, ErrRange, l.name, l.appendShortest(nil, ^l.highest()), l.appendShortest(nil, l.highest()))
}

// Parse returns the Q32 nearest to a decimal number, ties away from zero. It takes surrounding spaces, a sign (the
// Unicode minus too), a bare point as in ".5" and "5.", and an exponent as in "1e-3".
//
// "-2147483648" is one raw unit below Min. Parse takes it because subtraction can produce it, and every Q32 must
// come back from its text.
func Parse(s string) (Q32, error) {
	raw, err := layout32.parse(s)
	return Q32(raw), err
}

// ParseQ16 is [Parse] for a Q16. It rounds once, where Parse and then [Q32.Q16] would round twice.
func ParseQ16(s string) (Q16, error) {
	raw, err := layout16.parse(s)
	return Q16(raw), err
}

// MustParse is [Parse] for constants in source code. It panics if Parse refuses s.
func MustParse(s string) Q32 { return must(Parse(s)) }

// MustParseQ16 is [ParseQ16] for constants in source code. It panics if ParseQ16 refuses s.
func MustParseQ16(s string) Q16 { return must(ParseQ16(s)) }

func must[T Q32 | Q16](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func (l layout) parse(s string) (int64, error) {
	if len(s) > MaxTextLen {
		return 0, fmt.Errorf("fixed: text of %d bytes is too long, so %w; the limit is %d", len(s), ErrSyntax, MaxTextLen)
	}
	d, err := scan(strings.ReplaceAll(strings.TrimSpace(s), "\u2212", "-"))
	if err != nil {
		return 0, fmt.Errorf("fixed: %q is %w: %s", s, ErrSyntax, err.Error())
	}
	raw, ok := l.nearest(d)
	if !ok {
		return 0, l.rangeError(strconv.Quote(s))
	}
	return raw, nil
}

// scan checks the syntax itself so that it can name the cause of a refusal.
func scan(s string) (decimal.Decimal, error) {
	var none decimal.Decimal
	s = strings.ToLower(s)
	word := strings.TrimLeft(s, "+-")
	switch {
	case s == "":
		return none, errors.New("it is empty")
	case strings.Contains(s, ","):
		return none, errors.New("it has a comma; use a point for the fraction, and no thousands separator")
	case word == "nan", word == "inf", word == "infinity":
		return none, errors.New("fixed point has no NaN or infinity")
	}
	mantissa, exponent, hasExponent := strings.Cut(s, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || strings.ContainsAny(fraction, "+-") {
		return none, errors.New("write digits with at most one point, such as -1.25 or 1e-3")
	}
	var power int64
	if hasExponent {
		wide, ok := new(big.Int).SetString(exponent, 10)
		if !ok {
			return none, errors.New("the exponent must be a whole number, as in 1e-3")
		}
		// Past 16 bits, any mantissa of MaxTextLen digits is already zero or out of range.
		power = int64(wide.Sign()) << 16
		if wide.BitLen() <= 16 {
			power = wide.Int64()
		}
	}
	return decimal.NewFromBigInt(digits, int32(power)-int32(len(fraction))), nil
}

// FromDecimal returns the Q32 nearest to d, ties away from zero, or an error that wraps [ErrRange].
func FromDecimal(d decimal.Decimal) (Q32, error) {
	raw, err := layout32.fromDecimal(d)
	return Q32(raw), err
}

// FromDecimalQ16 is [FromDecimal] for a Q16.
func FromDecimalQ16(d decimal.Decimal) (Q16, error) {
	raw, err := layout16.fromDecimal(d)
	return Q16(raw), err
}

func (l layout) fromDecimal(d decimal.Decimal) (int64, error) {
	raw, ok := l.nearest(d)
	switch {
	case ok:
		return raw, nil
	case wholeDigits(d) > 40 || d.NumDigits() > MaxTextLen: // d.String would write out every zero of a huge exponent
		return 0, l.rangeError(fmt.Sprintf("a decimal with %d digits before the point", wholeDigits(d)))
	}
	return 0, l.rangeError(d.String())
}

func wholeDigits(d decimal.Decimal) int64 { return int64(d.NumDigits()) + int64(d.Exponent()) }

func (l layout) nearest(d decimal.Decimal) (raw int64, ok bool) {
	// Settle the extremes by digit count: rounding would first raise ten to the exponent.
	digits := wholeDigits(d)
	switch {
	case d.IsZero() || digits < -12:
		return 0, true
	case digits > 12:
		return 0, false
	}
	n := d.Mul(decimal.NewFromInt(1 << l.places)).Round(0).BigInt()
	raw = n.Int64()
	inRange := n.IsInt64() && ^l.highest() <= raw && raw <= l.highest()
	return raw, inRange
}
