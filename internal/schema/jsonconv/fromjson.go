package jsonconv

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// AppendEncoding is the inverse of AppendJSON. A struct's fields may come in any order and letter case, and one that is
// left out is zero. buf may not grow past MaxJSON.
func (f Field) AppendEncoding(buf, source []byte) ([]byte, error) {
	if !utf8.Valid(source) {
		return buf, errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	b := builder{Graph: f.graph, in: json.NewDecoder(bytes.NewReader(source)), size: len(buf)}
	b.in.UseNumber()
	buf = b.value(buf, f.shape, b.token())
	if _, err := b.in.Token(); !errors.Is(err, io.EOF) {
		b.fail(errors.New("more text follows the value"))
	}
	return buf, b.err
}

// builder turns JSON into an encoding. After a failure it reads nothing more.
type builder struct {
	*shape.Graph
	in    *json.Decoder
	at    text.Path
	size  int // of the encoding so far
	depth int
	err   error
}

// fail records the first error, with the path at which it happened.
func (b *builder) fail(err error) {
	if b.err != nil || err == nil {
		return
	}
	if len(b.at) > 0 {
		err = fmt.Errorf("%s: %w", b.at.String(), err)
	}
	b.err = err
}

func (b *builder) token() json.Token {
	if b.err != nil {
		return nil
	}
	t, err := b.in.Token()
	if err != nil {
		b.fail(fmt.Errorf("the JSON is not valid: %w", err))
	}
	return t
}

// more reports whether an array or object goes on, and otherwise reads its end.
func (b *builder) more() bool {
	if b.err == nil && b.in.More() {
		return true
	}
	b.token()
	return false
}

// reserve counts size more bytes of encoding against the limit, and reports whether the builder may go on.
func (b *builder) reserve(size int) bool {
	b.size += size
	if b.size > MaxJSON {
		b.size = MaxJSON
		b.fail(errJSONSize)
	}
	return b.err == nil
}

// value builds the value whose first token is t.
func (b *builder) value(buf []byte, s *shape.Shape, t json.Token) []byte {
	b.depth++
	defer func() { b.depth-- }()
	if b.depth > maxJSONDepth+1 {
		b.fail(errJSONDepth)
	}
	_, nested := t.(json.Delim)
	// Only booleans, numbers and structs cannot be written as arrays.
	takesArray := s.Kind.Width() == 0 && s.Kind != shape.Struct
	switch {
	case b.err != nil:
	case t == nil && s.Kind.IsReference():
		return append(buf, 0)
	case s.Kind == shape.Pointer && b.Elem(s).Kind != shape.Pointer:
		return b.value(append(buf, 1), b.Elem(s), t)
	case t == json.Delim('{') && s.Kind == shape.Struct:
		return b.object(buf, s)
	case t == json.Delim('[') && s.Kind == shape.Map:
		return b.entries(buf, s)
	case t == json.Delim('[') && takesArray:
		return b.elements(buf, s)
	case nested || t == nil:
		b.fail(fmt.Errorf("this is not %s; write it as export does", s.Kind.WithArticle()))
	default:
		from := len(buf)
		buf, err := AppendScalar(buf, s.Kind, fmt.Sprint(t))
		b.fail(err)
		b.reserve(len(buf) - from)
		return buf
	}
	return buf
}

func (b *builder) elements(buf []byte, s *shape.Shape) []byte {
	elem := &shape.Shape{Kind: shape.Uint8} // of a string or a self-saving value
	if !s.Kind.IsScalar() {
		elem = b.Elem(s)
	}
	from := len(buf)
	outer := len(b.at)
	count := 0
	for ; b.more(); count++ {
		b.at.Index(count)
		buf = b.value(buf, elem, b.token())
		b.at = b.at[:outer]
	}
	switch {
	case s.Kind == shape.Array && count != s.Length:
		b.fail(fmt.Errorf("it has %d elements, and needs %d", count, s.Length))
	case s.Kind == shape.Pointer && count > 1:
		b.fail(errors.New("a pointer has one target"))
	case s.Kind != shape.Array:
		return slices.Insert(buf, from, binary.AppendUvarint(nil, uint64(count))...)
	}
	return buf
}

func (b *builder) entries(buf []byte, s *shape.Shape) []byte {
	type entry struct {
		data   []byte
		keyLen int
	}
	var entries []entry
	errPair := errors.New("write a map as [[key, element], ...]")
	for b.more() && b.reserve(1) {
		if b.token() != json.Delim('[') {
			b.fail(errPair)
		}
		key := b.value(nil, b.Key(s), b.token())
		data := b.value(key, b.Elem(s), b.token())
		entries = append(entries, entry{data, len(key)})
		if b.more() {
			b.fail(errPair)
		}
	}
	slices.SortFunc(entries, func(x, y entry) int { return bytes.Compare(x.data, y.data) })
	buf = binary.AppendUvarint(buf, uint64(len(entries)))
	for i, e := range entries {
		key := e.data[:e.keyLen]
		repeated := i > 0 && bytes.HasPrefix(entries[i-1].data, key)
		if repeated && b.err == nil {
			b.fail(fmt.Errorf("the key %s comes twice", text.Value(b.Graph, b.Key(s), key)))
		}
		buf = append(buf, e.data...)
	}
	return buf
}

func (b *builder) object(buf []byte, s *shape.Shape) []byte {
	parts := make([][]byte, len(s.Parts))
	outer := len(b.at)
	for b.more() {
		name, _ := b.token().(string)
		i := b.fieldIndex(s, name, parts)
		if b.err != nil {
			return buf
		}
		b.at.Field(s.Names[i])
		parts[i] = b.value([]byte{}, b.Part(s, i), b.token())
		b.at = b.at[:outer]
	}
	for _, i := range s.NonEmpty {
		// A zero value is all zero bytes, since its counts are zero too.
		size := b.Part(s, i).MinSize
		if parts[i] == nil && b.reserve(size) {
			parts[i] = make([]byte, size)
		}
		buf = append(buf, parts[i]...)
	}
	return buf
}

// fieldIndex finds the field that a name means: an exact match, or else the only match in another letter case. parts
// holds the fields that have been read.
func (b *builder) fieldIndex(s *shape.Shape, name string, parts [][]byte) int {
	found, matches := 0, 0
	for i, field := range s.Names {
		if field == name && parts[i] == nil { // only blank fields share a name
			return i
		}
		if strings.EqualFold(field, strings.TrimSpace(name)) {
			found = i
			matches++
		}
	}
	switch {
	case matches == 0:
		b.fail(fmt.Errorf("there is no field %.40q; the fields are %.200s", name, strings.Join(s.Names, ", ")))
	case parts[found] != nil || slices.Contains(s.Names, name):
		b.fail(errors.New("the field " + strconv.Quote(name) + " comes twice"))
	case matches > 1:
		b.fail(fmt.Errorf("%q fits several fields; match the letter case of one", name))
	}
	return found
}
