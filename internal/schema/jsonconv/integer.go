package jsonconv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxIntegerDigits is the length of the largest 64-bit integer.
const maxIntegerDigits = 20

var decimalNumber = regexp.MustCompile(`^([-+]?)(\d+)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$`)

// WholeNumber rewrites an integer as other programs spell it, such as 1000.0 or 1E+03, in plain digits. Any other text
// comes back unchanged. It refuses an exponent that stands for digits which a float may have lost.
func WholeNumber(text string) (string, error) {
	if !strings.ContainsAny(text, ".eE") && text != "-0" {
		return text, nil
	}
	m := decimalNumber.FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	sign, whole, fraction := strings.TrimPrefix(m[1], "+"), m[2], m[3]
	written := strings.TrimLeft(whole+fraction, "0")
	if written == "" {
		return "0", nil
	}
	exponent, _ := strconv.ParseInt(m[4], 10, 32) // none gives 0, and one out of range gives the nearest limit
	length := int64(len(written)-len(fraction)) + exponent
	if length < 1 || length > maxIntegerDigits {
		return text, nil
	}
	if lacking := int(length) - len(written); lacking > 0 {
		if length > ExactDigits {
			return "", fmt.Errorf("%.40q looks rounded, since it leaves out digits of a number of more than %d; write every digit, inside double quotes",
				text, ExactDigits)
		}
		return sign + written + strings.Repeat("0", lacking), nil
	}
	if strings.Trim(written[length:], "0") != "" {
		return text, nil
	}
	return sign + written[:length], nil
}

// ParseInt reads a signed integer of so many bits, in any spelling that WholeNumber takes.
func ParseInt(text string, bits int) (int64, error) {
	digits, err := WholeNumber(text)
	if err != nil {
		return 0, err
	}
	v, err := strconv.ParseInt(digits, 10, bits)
	if err != nil {
		lowest := int64(-1) << (bits - 1)
		return 0, notInRange(text, digits, lowest, uint64(^lowest))
	}
	return v, nil
}

// ParseUint is ParseInt for an unsigned integer.
func ParseUint(text string, bits int) (uint64, error) {
	digits, err := WholeNumber(text)
	if err != nil {
		return 0, err
	}
	v, err := strconv.ParseUint(digits, 10, bits)
	if err != nil {
		return 0, notInRange(text, digits, 0, ^uint64(0)>>(64-bits))
	}
	return v, nil
}

func notInRange(text, digits string, lowest int64, highest uint64) error {
	if digits != text {
		return fmt.Errorf("%.40q is %s, which is out of range; write a number from %d to %d", text, digits, lowest, highest)
	}
	return fmt.Errorf("%.40q is not a whole number from %d to %d", text, lowest, highest)
}
