// Package digits formats and parses numbers with thousands separators, for the text and HTML reports of a desync.
package digits

import (
	"strconv"
	"strings"
)

// Group returns n with commas between the thousands.
func Group[N ~int | ~int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Parse reads a decimal number, with no commas or with those that Group gives it.
func Parse(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
	if err == nil && Group(n) == text {
		return n, nil
	}
	return strconv.ParseInt(text, 10, 64)
}
