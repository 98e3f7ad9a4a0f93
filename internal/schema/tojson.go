package schema

import (
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendJSON converts the encoding at the start of data, and returns the rest. The text is printable ASCII.
func (f Field) AppendJSON(out, data []byte) (text, rest []byte, err error) {
	w := f.of.walker(data)
	out = w.appendJSON(out, f.shape, 0)
	return out, data[w.offset():], w.Err()
}

func (w *walker) appendJSON(out []byte, s *shape, depth int) []byte {
	switch {
	case len(out) > MaxJSON:
		w.Fail(errJSONSize)
	case depth > maxJSONDepth:
		w.Fail(errJSONDepth)
	}
	switch {
	case w.Err() != nil:
		return out
	case s.kind < Array:
		return appendScalarJSON(out, s.kind, w.scalar(s))
	case s.kind == Struct:
		out = append(out, '{')
		for n := 0; n < len(s.filled) && w.Err() == nil; n++ {
			i := s.filled[n]
			out = append(AppendQuoted(comma(out, n), s.names[i]), ':')
			out = w.appendJSON(out, w.part(s, i), depth+1)
		}
		return append(out, '}')
	}
	count := w.open(s)
	if s.kind == Pointer && count == 0 {
		return append(out, "null"...)
	} else if s.kind == Pointer && w.elem(s).kind != Pointer {
		return w.appendJSON(out, w.elem(s), depth+1)
	}
	out = append(out, '[')
	for i := 0; i < count && w.Err() == nil; i++ {
		if out = comma(out, i); s.kind == Map {
			out = w.appendJSON(append(out, '['), w.part(s, 0), depth+1)
			out = append(w.appendJSON(append(out, ','), w.elem(s), depth+1), ']')
		} else {
			out = w.appendJSON(out, w.elem(s), depth+1)
		}
	}
	return append(out, ']')
}

func comma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendScalarJSON(out []byte, kind Kind, b []byte) []byte {
	if kind == String && utf8.Valid(b) {
		return AppendQuoted(out, string(b))
	}
	if kind == String || kind == Opaque {
		out = append(out, '[')
		for i, v := range b {
			out = strconv.AppendUint(comma(out, i), uint64(v), 10)
		}
		return append(out, ']')
	}
	text, digits := scalarText(kind, b), 0
	for _, c := range text {
		if c >= '0' && c <= '9' {
			digits++
		}
	}
	if digits > ExactDigits {
		return AppendQuoted(out, text)
	}
	return append(out, text...)
}

// AppendQuoted appends a JSON string in printable ASCII, which no terminal acts on and no code page changes. It escapes
// semicolons, at which a spreadsheet in some locales would start a new cell, and so perhaps a formula.
func AppendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= ' ' && r <= '~' && r != ';':
			out = append(out, byte(r))
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
