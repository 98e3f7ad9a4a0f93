package fixed

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/shopspring/decimal"
)

// MaxTextLen is the longest text that [Parse] reads, in bytes. The exact value of a Q32 takes at most 44.
const MaxTextLen = 256

// The two kinds of refusal, for errors.Is.
var (
	ErrSyntax = errors.New("not a decimal number")
	ErrRange  = errors.New("out of range; a Q32 is at least -2147483648 and less than 2147483648")
)

// Parse returns the Q32 nearest to a decimal number, ties away from zero. It takes surrounding spaces, a sign (the
// Unicode minus too), a bare point as in ".5" and "5.", and an exponent as in "1e-3".
//
// "-2147483648" is one raw unit below Min. Parse takes it because subtraction can produce it, and every Q32 must
// come back from its text.
func Parse(s string) (Q32, error) {
	if len(s) > MaxTextLen {
		return 0, fmt.Errorf("fixed: text of %d bytes is too long, so %w; the limit is %d", len(s), ErrSyntax, MaxTextLen)
	}
	d, err := scan(strings.ReplaceAll(strings.TrimSpace(s), "\u2212", "-"))
	if err != nil {
		return 0, fmt.Errorf("fixed: %q is %w: %s", s, ErrSyntax, err.Error())
	}
	x, ok := fromDecimal(d)
	if !ok {
		return 0, fmt.Errorf("fixed: %q is %w", s, ErrRange)
	}
	return x, nil
}

// MustParse is [Parse] for constants in source code. It panics if s is not a number.
func MustParse(s string) Q32 {
	x, err := Parse(s)
	if err != nil {
		panic(err)
	}
	return x
}

// scan checks the syntax itself so that it can name the cause of a refusal.
func scan(s string) (decimal.Decimal, error) {
	var none decimal.Decimal
	s = strings.ToLower(s)
	switch word := strings.TrimLeft(s, "+-"); {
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
	x, ok := fromDecimal(d)
	if !ok {
		// d.String would write out every zero of a huge exponent.
		return 0, fmt.Errorf("fixed: a decimal with %d digits before the point is %w", wholeDigits(d), ErrRange)
	}
	return x, nil
}

func wholeDigits(d decimal.Decimal) int64 { return int64(d.NumDigits()) + int64(d.Exponent()) }

func fromDecimal(d decimal.Decimal) (x Q32, ok bool) {
	// Settle the extremes by digit count: rounding would first raise ten to the exponent.
	switch digits := wholeDigits(d); {
	case d.IsZero() || digits < -12:
		return 0, true
	case digits > 12:
		return 0, false
	}
	raw := d.Mul(decimal.NewFromInt(int64(One))).Round(0).BigInt()
	return Q32(raw.Int64()), raw.IsInt64()
}

// UnmarshalText reads what [Parse] reads. On error x is unchanged.
func (x *Q32) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*x = parsed
	}
	return err
}

// UnmarshalJSON reads a number, or a string that holds one. As is the custom, null changes nothing.
func (x *Q32) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return fmt.Errorf("fixed: %w: %w", ErrSyntax, err)
		}
	}
	return x.UnmarshalText([]byte(text))
}
