package fixed

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// String returns the shortest decimal that parses back to x.
func (x Q32) String() string { return string(x.appendShortest(make([]byte, 0, 24))) }

// AppendText appends what [Q32.String] returns. The error is always nil.
func (x Q32) AppendText(b []byte) ([]byte, error) { return x.appendShortest(b), nil }

// MarshalText returns what [Q32.String] returns.
func (x Q32) MarshalText() ([]byte, error) { return x.AppendText(nil) }

// MarshalJSON writes x as a JSON number.
func (x Q32) MarshalJSON() ([]byte, error) { return x.AppendText(nil) }

func (x Q32) appendShortest(b []byte) []byte {
	if x < 0 {
		b = append(b, '-')
	}
	b = strconv.AppendUint(b, magnitude(x)>>fractionBits, 10)
	rest := magnitude(x) % uint64(One)
	if rest == 0 {
		return b
	}
	// Write digits until cutting here, or rounding the last digit up, lands within half a raw unit of x. rest and
	// unit are both in steps of 2^-32 of the last digit. A 9 is never rounded up: the digit before would have been.
	b = append(b, '.')
	for unit := uint64(10); ; unit *= 10 {
		rest *= 10
		digit := '0' + byte(rest>>fractionBits)
		rest %= uint64(One)
		if 2*min(rest, uint64(One)-rest) < unit {
			return append(b, digit+byte(rest/uint64(Half)))
		}
		b = append(b, digit)
	}
}

// Decimal returns the exact value of x, which has up to 32 decimal places.
func (x Q32) Decimal() decimal.Decimal {
	// x / 2^32 = x * 5^32 / 10^32
	n := new(big.Int).Exp(big.NewInt(5), big.NewInt(fractionBits), nil)
	return decimal.NewFromBigInt(n.Mul(n, big.NewInt(int64(x))), -fractionBits)
}

// Format makes x print as a number. %v, %s and %q use [Q32.String]. %f rounds the exact value, ties away from
// zero, and %.3v is %.3f. %e and %g are as for a float. The integer verbs and %#v show raw units.
func (x Q32) Format(f fmt.State, verb rune) {
	places, hasPlaces := f.Precision()
	switch {
	case verb == 'v' && f.Flag('#'):
		_, _ = fmt.Fprintf(f, "fixed.Q32(%d)", int64(x))
	case verb == 'f', verb == 'F', verb == 'v' && hasPlaces:
		if !hasPlaces {
			places = 6
		}
		pad(f, verb, x.Decimal().StringFixed(int32(places)))
	case verb == 'v', verb == 's', (verb == 'g' || verb == 'G') && !hasPlaces:
		pad(f, verb, x.String())
	case verb == 'q':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), x.String())
	case strings.ContainsRune("eEgG", verb):
		exact := new(big.Float).SetInt64(int64(x))
		exact.SetMantExp(exact, -fractionBits).Format(f, verb)
	default:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), int64(x))
	}
}

// pad writes a number with the sign, width and padding that f asks for.
func pad(f fmt.State, verb rune, number string) {
	digits, negative := strings.CutPrefix(number, "-")
	sign := ""
	switch {
	case negative:
		sign = "-"
	case f.Flag('+') && verb != 'v': // %+v asks for field names, not for a sign
		sign = "+"
	case f.Flag(' '):
		sign = " "
	}
	width, _ := f.Width()
	room := max(width-len(sign)-len(digits), 0)
	switch {
	case f.Flag('-'):
		digits += strings.Repeat(" ", room)
	case f.Flag('0'):
		digits = strings.Repeat("0", room) + digits
	default:
		sign = strings.Repeat(" ", room) + sign
	}
	_, _ = f.Write([]byte(sign + digits))
}
