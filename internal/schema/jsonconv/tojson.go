package jsonconv

import (
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// AppendJSON converts the encoding at the start of data, and returns the rest. The JSON is printable ASCII.
func (f Field) AppendJSON(out, data []byte) (json, rest []byte, err error) {
	p := printer{Walker: f.graph.Walker(data), out: out}
	p.value(f.shape, 0)
	return p.out, data[p.Offset():], p.Err()
}

// printer turns an encoding into JSON. After a failure it reads nothing more.
type printer struct {
	shape.Walker
	out []byte
}

func (p *printer) write(s string) { p.out = append(p.out, s...) }

func (p *printer) value(s *shape.Shape, depth int) {
	switch {
	case len(p.out) > MaxJSON:
		p.Fail(errJSONSize)
	case depth > maxJSONDepth:
		p.Fail(errJSONDepth)
	}
	switch {
	case p.Err() != nil:
	case s.Kind.IsScalar():
		p.out = appendScalarJSON(p.out, s.Kind, p.Scalar(s))
	case s.Kind == shape.Struct:
		p.object(s, depth)
	default:
		p.elements(s, depth)
	}
}

func (p *printer) object(s *shape.Shape, depth int) {
	p.write("{")
	for i := 0; i < len(s.NonEmpty) && p.Err() == nil; i++ {
		field := s.NonEmpty[i]
		p.out = appendComma(p.out, i)
		p.out = appendQuoted(p.out, s.Names[field])
		p.write(":")
		p.value(p.Part(s, field), depth+1)
	}
	p.write("}")
}

func (p *printer) elements(s *shape.Shape, depth int) {
	count := p.Open(s)
	elem := p.Elem(s)
	if s.Kind == shape.Pointer && count == 0 {
		p.write("null")
		return
	}
	if s.Kind == shape.Pointer && elem.Kind != shape.Pointer {
		p.value(elem, depth+1)
		return
	}
	p.write("[")
	for i := 0; i < count && p.Err() == nil; i++ {
		p.out = appendComma(p.out, i)
		if s.Kind == shape.Map {
			p.write("[")
			p.value(p.Key(s), depth+1)
			p.write(",")
			p.value(elem, depth+1)
			p.write("]")
		} else {
			p.value(elem, depth+1)
		}
	}
	p.write("]")
}

// appendComma appends the comma that comes before every element but the first.
func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendScalarJSON(out []byte, kind shape.Kind, b []byte) []byte {
	if kind == shape.String && utf8.Valid(b) {
		return appendQuoted(out, string(b))
	}
	if kind == shape.String || kind == shape.Opaque {
		out = append(out, '[')
		for i, v := range b {
			out = appendComma(out, i)
			out = strconv.AppendUint(out, uint64(v), 10)
		}
		return append(out, ']')
	}
	literal := text.Scalar(kind, b)
	digits := 0
	for _, c := range literal {
		if c >= '0' && c <= '9' {
			digits++
		}
	}
	if digits > ExactDigits {
		return appendQuoted(out, literal)
	}
	return append(out, literal...)
}

// appendQuoted appends a JSON string in printable ASCII, which no terminal acts on and no code page changes. It escapes
// semicolons, at which a spreadsheet in some locales would start a new cell, and so perhaps a formula.
func appendQuoted(out []byte, s string) []byte {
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
