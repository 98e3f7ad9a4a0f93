package schema

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/fixed"
)

// The lengths, in bytes, past which text is shortened.
const (
	maxPathText  = 512
	maxValueText = 120
	maxOpaque    = 16

	// On each side of a difference.
	stringContext = 20
	opaqueContext = 8
)

// path names a part of a value as Go would, with pointers followed in silence.
type path []byte

func (p *path) field(name string) {
	if len(*p) > 0 {
		*p = append(*p, '.')
	}
	*p = append(*p, name...)
}

func (p *path) index(i int) { *p = append(strconv.AppendInt(append(*p, '['), int64(i), 10), ']') }

func (p *path) key(text string) { *p = append(append(append(*p, '['), text...), ']') }

func (p *path) String() string {
	b := *p
	if len(b) <= maxPathText {
		return string(b)
	}
	return strings.ToValidUTF8(string(b[:maxPathText/2])+"…"+string(b[len(b)-maxPathText/2:]), "")
}

func (p *path) subject() string {
	if len(*p) == 0 {
		return "the value"
	}
	return p.String()
}

// text shows a checked encoding of s on one short line, which ends with a hash if it is shortened.
func (d *Description) text(s *shape, data []byte) string {
	w := d.walker(data)
	if s.kind < Array {
		return scalarText(s.kind, w.scalar(s))
	}
	out := w.appendText(nil, s)
	if len(out) > maxValueText {
		return fmt.Sprintf("%s… (hash %016x)", strings.ToValidUTF8(string(out[:maxValueText]), ""), xxhash.Sum64(data))
	}
	return string(out)
}

// appendText stops reading once out is too long.
func (w *walker) appendText(out []byte, s *shape) []byte {
	switch {
	case len(out) > maxValueText:
		return out
	case s.kind < Array:
		return append(out, scalarText(s.kind, w.scalar(s))...)
	case s.kind == Pointer && w.open(s) == 0:
		return append(out, "nil"...)
	case s.kind == Pointer:
		return w.appendText(append(out, '&'), w.elem(s))
	}
	count := len(s.filled)
	if s.kind != Struct {
		count = w.open(s)
	}
	out = append(out, '{')
	for i := 0; i < count && len(out) <= maxValueText; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		switch s.kind {
		case Struct:
			out = w.appendText(append(append(out, s.names[s.filled[i]]...), ": "...), w.part(s, s.filled[i]))
		case Map:
			out = w.appendText(append(w.appendText(out, w.part(s, 0)), ": "...), w.elem(s))
		default:
			out = w.appendText(out, w.elem(s))
		}
	}
	return append(out, '}')
}

func countText(kind Kind, count int) string {
	switch {
	case kind != Pointer:
		return "length " + strconv.Itoa(count)
	case count == 0:
		return "nil"
	}
	return "&{}"
}

// contrast shows two scalars that differ. If either is long, it shows what lies around the first difference.
func contrast(kind Kind, a, b []byte) (textA, textB string) {
	if longest := max(len(a), len(b)); longest <= maxOpaque || kind == String && longest <= maxValueText {
		return scalarText(kind, a), scalarText(kind, b)
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	if kind == String {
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

func excerpt(kind Kind, b []byte, at int) string {
	format, from, to := "<%s%x|%x%s>", max(at-opaqueContext, 0), min(at+opaqueContext, len(b))
	if kind == String {
		format, from, to = "%s%q|%q%s", runeStart(b, max(at-stringContext, 0)), runeStart(b, min(at+stringContext, len(b)))
	}
	var before, after string
	if from > 0 {
		before = "…"
	}
	if to < len(b) {
		after = "…"
	}
	return fmt.Sprintf(format+" (%d bytes, | at offset %d, hash %016x)", before, b[from:at], b[at:to], after, len(b), at, xxhash.Sum64(b))
}

// scalarText ends shortened text with a hash, so that values that differ never look the same.
func scalarText(kind Kind, b []byte) string {
	switch {
	case kind == String && len(b) <= maxValueText:
		return strconv.Quote(string(b))
	case kind == String:
		return fmt.Sprintf("%q… (%d bytes, hash %016x)", b[:maxValueText], len(b), xxhash.Sum64(b))
	case kind == Opaque && len(b) <= maxOpaque:
		return fmt.Sprintf("<%x>", b)
	case kind == Opaque:
		return fmt.Sprintf("<%x…> (%d bytes, hash %016x)", b[:maxOpaque], len(b), xxhash.Sum64(b))
	}
	v, unused := littleEndianValue(b), 64-8*len(b)
	signed := int64(v<<unused) >> unused
	switch kind {
	case Bool:
		return strconv.FormatBool(v != 0)
	case Uint8, Uint16, Uint32, Uint64:
		return strconv.FormatUint(v, 10)
	case Q16:
		return fixed.Q16(signed).String()
	case Q32:
		return fixed.Q32(signed).String()
	}
	return strconv.FormatInt(signed, 10)
}
