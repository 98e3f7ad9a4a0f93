package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// printable replaces the control characters in a message, so that it cannot drive a terminal. Newlines and tabs are kept.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}

// oneLine makes a name or value from a file or a game safe inside a line, where even a line break or a tab could
// forge output. Ordinary text is unchanged, and any other is quoted as in Go.
func oneLine(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return s
	}
	return strconv.QuoteToGraphic(s)
}

// printableJSON escapes the controls that encoding/json lets through, such as U+009B. The value stays the same.
func printableJSON(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r < ' ' || unicode.IsGraphic(r) { // encoding/json leaves controls below a space only as indentation
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
