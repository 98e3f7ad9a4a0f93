// Package text prints encoded values for people, each on one short line. A value that is shortened ends with a hash,
// so two values that differ never look the same.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema/shape"
)

// The lengths, in bytes, past which text is shortened.
const (
	maxValueText = 120
	maxOpaque    = 16

	// On each side of a difference.
	stringContext = 20
	opaqueContext = 8
)

// Value shows a checked encoding of s, which is a shape of g.
func Value(g *shape.Graph, s *shape.Shape, data []byte) string {
	w := g.Walker(data)
	if s.Kind.IsScalar() {
		return Scalar(s.Kind, w.Scalar(s))
	}
	out := appendValue(nil, &w, s)
	if len(out) > maxValueText {
		start := strings.ToValidUTF8(string(out[:maxValueText]), "")
		return fmt.Sprintf("%s… (hash %016x)", start, xxhash.Sum64(data))
	}
	return string(out)
}

// appendValue stops reading once out is too long.
func appendValue(out []byte, w *shape.Walker, s *shape.Shape) []byte {
	switch {
	case len(out) > maxValueText:
		return out
	case s.Kind.IsScalar():
		return append(out, Scalar(s.Kind, w.Scalar(s))...)
	}
	count := len(s.NonEmpty)
	if s.Kind != shape.Struct {
		count = w.Open(s)
	}
	if s.Kind == shape.Pointer {
		if count == 0 {
			return append(out, "nil"...)
		}
		out = append(out, '&')
		return appendValue(out, w, w.Elem(s))
	}
	out = append(out, '{')
	for i := 0; i < count && len(out) <= maxValueText; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		switch s.Kind {
		case shape.Struct:
			field := s.NonEmpty[i]
			out = append(out, s.Names[field]...)
			out = append(out, ": "...)
			out = appendValue(out, w, w.Part(s, field))
		case shape.Map:
			out = appendValue(out, w, w.Key(s))
			out = append(out, ": "...)
			out = appendValue(out, w, w.Elem(s))
		default:
			out = appendValue(out, w, w.Elem(s))
		}
	}
	return append(out, '}')
}

// Count shows a slice, map or pointer by its number of elements alone.
func Count(kind shape.Kind, count int) string {
	switch {
	case kind != shape.Pointer:
		return "length " + strconv.Itoa(count)
	case count == 0:
		return "nil"
	}
	return "&{}"
}

// Contrast shows two scalars that differ. If either is long, it shows what lies around the first difference.
func Contrast(kind shape.Kind, a, b []byte) (textA, textB string) {
	limit := maxOpaque
	if kind == shape.String {
		limit = maxValueText
	}
	if max(len(a), len(b)) <= limit {
		return Scalar(kind, a), Scalar(kind, b)
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	if kind == shape.String {
		at = min(runeStart(a, at), runeStart(b, at))
	}
	return excerpt(kind, a, at), excerpt(kind, b, at)
}

// runeStart returns the offset of the character that b[at] is in, or at if there is none.
func runeStart(b []byte, at int) int {
	for i := at; i < len(b) && i >= max(at-utf8.UTFMax+1, 0); i-- {
		if _, size := utf8.DecodeRune(b[i:]); i+size > at && size > 1 {
			return i
		}
	}
	return at
}

// excerpt shows the bytes on both sides of the offset at, with a bar between them.
func excerpt(kind shape.Kind, b []byte, at int) string {
	format := "<%s%x|%x%s>"
	from := max(at-opaqueContext, 0)
	to := min(at+opaqueContext, len(b))
	if kind == shape.String {
		format = "%s%q|%q%s"
		from = runeStart(b, max(at-stringContext, 0))
		to = runeStart(b, min(at+stringContext, len(b)))
	}
	var before, after string
	if from > 0 {
		before = "…"
	}
	if to < len(b) {
		after = "…"
	}
	shown := fmt.Sprintf(format, before, b[from:at], b[at:to], after)
	return fmt.Sprintf("%s (%d bytes, | at offset %d, hash %016x)", shown, len(b), at, xxhash.Sum64(b))
}

// Scalar shows the bytes of a boolean, number, string or self-saving value.
func Scalar(kind shape.Kind, b []byte) string {
	switch {
	case kind == shape.String && len(b) <= maxValueText:
		return strconv.Quote(string(b))
	case kind == shape.String:
		return fmt.Sprintf("%q… (%d bytes, hash %016x)", b[:maxValueText], len(b), xxhash.Sum64(b))
	case kind == shape.Opaque && len(b) <= maxOpaque:
		return fmt.Sprintf("<%x>", b)
	case kind == shape.Opaque:
		return fmt.Sprintf("<%x…> (%d bytes, hash %016x)", b[:maxOpaque], len(b), xxhash.Sum64(b))
	}
	v := shape.Unsigned(b)
	unusedBits := 64 - 8*len(b)
	signed := int64(v<<unusedBits) >> unusedBits
	switch kind {
	case shape.Bool:
		return strconv.FormatBool(v != 0)
	case shape.Uint8, shape.Uint16, shape.Uint32, shape.Uint64:
		return strconv.FormatUint(v, 10)
	case shape.Q16:
		return fixed.Q16(signed).String()
	case shape.Q32:
		return fixed.Q32(signed).String()
	}
	return strconv.FormatInt(signed, 10)
}
