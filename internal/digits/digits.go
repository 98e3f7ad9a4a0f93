// Package digits writes numbers for people, alike in the text report of a desync and on its page.
package digits

import "strconv"

// Group returns n with commas between the thousands.
func Group[N ~int | ~int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
