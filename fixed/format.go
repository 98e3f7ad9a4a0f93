package fixed

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// String returns the shortest decimal that parses back to x.
func (x Q32) String() string { return string(layout32.appendShortest(make([]byte, 0, 24), int64(x))) }

// String returns the shortest decimal that [ParseQ16] reads back as x.
func (x Q16) String() string { return string(layout16.appendShortest(make([]byte, 0, 24), int64(x))) }

// AppendText appends what [Q32.String] returns. The error is always nil.
func (x Q32) AppendText(b []byte) ([]byte, error) { return layout32.appendShortest(b, int64(x)), nil }

// AppendText appends what [Q16.String] returns. The error is always nil.
func (x Q16) AppendText(b []byte) ([]byte, error) { return layout16.appendShortest(b, int64(x)), nil }

// MarshalText returns what [Q32.String] returns.
func (x Q32) MarshalText() ([]byte, error) { return x.AppendText(nil) }

// MarshalText returns what [Q16.String] returns.
func (x Q16) MarshalText() ([]byte, error) { return x.AppendText(nil) }

// MarshalJSON writes x as a JSON number.
func (x Q32) MarshalJSON() ([]byte, error) { return x.AppendText(nil) }

// MarshalJSON writes x as a JSON number.
func (x Q16) MarshalJSON() ([]byte, error) { return x.AppendText(nil) }

func (l layout) appendShortest(b []byte, raw int64) []byte {
	if raw < 0 {
		b = append(b, '-')
	}
	size := magnitude(Q32(raw))
	one := uint64(1) << l.places
	b = strconv.AppendUint(b, size>>l.places, 10)
	rest := size & (one - 1)
	if rest == 0 {
		return b
	}
	// Write digits until cutting here, or rounding the last digit up, lands within half a raw unit of the value. rest
	// and unit are both in steps of 1/one of the last digit. A 9 is never rounded up: the digit before would have been.
	b = append(b, '.')
	for unit := uint64(10); ; unit *= 10 {
		rest *= 10
		digit := '0' + byte(rest>>l.places)
		rest &= one - 1
		if 2*min(rest, one-rest) < unit {
			return append(b, digit+byte(2*rest>>l.places))
		}
		b = append(b, digit)
	}
}

// Decimal returns the exact value of x, which has up to 32 decimal places.
func (x Q32) Decimal() decimal.Decimal { return layout32.decimal(int64(x)) }

// Decimal returns the exact value of x, which has up to 16 decimal places.
func (x Q16) Decimal() decimal.Decimal { return layout16.decimal(int64(x)) }

func (l layout) decimal(raw int64) decimal.Decimal {
	// raw / 2^n = raw * 5^n / 10^n
	n := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(l.places)), nil)
	return decimal.NewFromBigInt(n.Mul(n, big.NewInt(raw)), -int32(l.places))
}

// Format makes x print as a number, with the widths and flags of a float. %v, %s, %q and %g use [Q32.String]. %f
// rounds the exact value, ties away from zero, and never gives a negative zero; %.3v is %.3f. %e and %.3g are as for
// a float. The integer verbs and %#v show raw units.
func (x Q32) Format(f fmt.State, verb rune) { layout32.format(f, verb, int64(x)) }

// Format is as [Q32.Format].
func (x Q16) Format(f fmt.State, verb rune) { layout16.format(f, verb, int64(x)) }

func (l layout) format(f fmt.State, verb rune, raw int64) {
	shortest := string(l.appendShortest(nil, raw))
	places, hasPlaces := f.Precision()
	if !hasPlaces {
		places = 6
	}
	switch {
	case verb == 'v' && f.Flag('#'):
		_, _ = fmt.Fprintf(f, "fixed.%s(%d)", l.name, raw)
	case verb == 'f', verb == 'F', verb == 'v' && hasPlaces:
		exact := min(places, int(l.places)) // every later digit is 0
		text := l.decimal(raw).StringFixed(int32(exact)) + strings.Repeat("0", places-exact)
		if places == 0 && f.Flag('#') {
			text += "."
		}
		pad(f, verb, text)
	case verb == 'v', verb == 's', (verb == 'g' || verb == 'G') && !hasPlaces:
		pad(f, verb, shortest)
	case verb == 'q':
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), shortest)
	case strings.ContainsRune("eEgG", verb):
		exact := new(big.Float).SetInt64(raw)
		pad(f, verb, exact.SetMantExp(exact, -int(l.places)).Text(byte(verb), places))
	case strings.ContainsRune("bdoOxX", verb):
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), raw)
	default:
		_, _ = fmt.Fprintf(f, "%%!%c(fixed.%s=%s)", verb, l.name, shortest)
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
