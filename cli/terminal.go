package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// printable defuses terminal escapes in a whole message, and keeps its lines and tabs.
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
		if r < ' ' || unicode.IsGraphic(r) { // below a space there is only the layout
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
