package schema

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/isotick/isotick/fixed"
)

// The limits on a value as JSON.
const (
	MaxJSON      = 8 << 20 // bytes of text, and of the encoding that is built from it
	maxJSONDepth = 200
	maxFields    = 128
	// ExactDigits is how many digits of a number survive a spreadsheet, or a JSON parser that uses floats.
	ExactDigits = 15
)

var (
	errJSONSize  = fmt.Errorf("the value takes more than %d MiB", MaxJSON>>20)
	errJSONDepth = fmt.Errorf("the value is nested more than %d deep", maxJSONDepth)
)

// Field is a part of a value that converts to JSON and back without loss.
//
//	a number             a number, in quotes if it has more than ExactDigits digits
//	a string             a string, or an array of bytes if it is not UTF-8
//	a self-saving value  an array of bytes
//	a pointer            null or its target; a target that is a pointer is put in an array
//	a map                an array of [key, element]
//	a struct             an object
type Field struct {
	Path string // such as ".Stick.X" or "[2]"; empty for the root
	Kind Kind

	of    *Description
	shape *shape
}

// Root returns the whole value as one field.
func (d *Description) Root() Field { return Field{"", d.shapes[0].kind, d, &d.shapes[0]} }

// Fields splits structs and arrays into columns, as deep as keeps them few. Their encodings, joined, are the value's.
func (d *Description) Fields() []Field {
	fields := []Field{d.Root()}
	for range maxNesting {
		var finer []Field
		for _, f := range fields {
			finer = append(finer, f.split()...)
		}
		if len(finer) > maxFields {
			break
		}
		fields = finer
	}
	return fields
}

func (f Field) split() (parts []Field) {
	add := func(path string, s *shape) { parts = append(parts, Field{f.Path + path, s.kind, f.of, s}) }
	switch s := f.shape; {
	case s.kind == Array && s.least > 0 && s.length <= maxFields:
		for i := range s.length {
			add("["+strconv.Itoa(i)+"]", f.of.elem(s))
		}
	case s.kind == Struct && s.least > 0 && len(s.names) <= maxFields && !slices.Contains(s.names, "_"):
		for _, i := range s.filled {
			add("."+s.names[i], f.of.part(s, i))
		}
	default:
		return []Field{f}
	}
	return parts
}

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

// WholeNumber drops a fraction of zeros, which many programs add to an integer.
func WholeNumber(text string) string {
	if whole, fraction, _ := strings.Cut(text, "."); whole != "" && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return text
}

// AppendScalar appends the encoding of a boolean, number or string that is written as Go would print it.
func AppendScalar(buf []byte, kind Kind, text string) ([]byte, error) {
	var raw uint64
	if kind >= Int8 && kind <= Uint64 {
		text = WholeNumber(text)
	}
	switch bits := 8 * kind.width(); kind {
	case String:
		return append(binary.AppendUvarint(buf, uint64(len(text))), text...), nil
	case Bool:
		if text == "true" {
			raw = 1
		} else if text != "false" {
			return buf, fmt.Errorf("%.40q is neither true nor false", text)
		}
	case Q16:
		v, err := fixed.ParseQ16(text)
		if err != nil {
			return buf, err
		}
		raw = uint64(v)
	case Q32:
		v, err := fixed.Parse(text)
		if err != nil {
			return buf, err
		}
		raw = uint64(v)
	case Int8, Int16, Int32, Int64:
		v, err := strconv.ParseInt(text, 10, bits)
		if lowest := int64(-1) << (bits - 1); err != nil {
			return buf, fmt.Errorf("%.40q is not a whole number from %d to %d", text, lowest, ^lowest)
		}
		raw = uint64(v)
	case Uint8, Uint16, Uint32, Uint64:
		var err error
		if raw, err = strconv.ParseUint(text, 10, bits); err != nil {
			return buf, fmt.Errorf("%.40q is not a whole number from 0 to %d", text, ^uint64(0)>>(64-bits))
		}
	default:
		return buf, fmt.Errorf("%.40q is not %s; write it as export does", text, withArticle(kind))
	}
	return binary.LittleEndian.AppendUint64(buf, raw)[:len(buf)+kind.width()], nil
}
