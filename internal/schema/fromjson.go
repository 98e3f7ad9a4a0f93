package schema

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
)

// AppendEncoding is the inverse of AppendJSON. A struct's fields may come in any order and letter case, and one that is
// left out is zero. buf may not grow past MaxJSON.
func (f Field) AppendEncoding(buf, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return buf, errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	b := builder{Description: f.of, in: json.NewDecoder(bytes.NewReader(text)), size: len(buf)}
	b.in.UseNumber()
	buf = b.value(buf, f.shape, b.token())
	if _, err := b.in.Token(); !errors.Is(err, io.EOF) {
		b.fail(errors.New("more text follows the value"))
	}
	return buf, b.err
}

// builder turns JSON into an encoding. After a failure it reads nothing more.
type builder struct {
	*Description
	in          *json.Decoder
	at          path
	size, depth int
	err         error
}

func (b *builder) fail(err error) {
	if b.err == nil && err != nil {
		if b.err = err; len(b.at) > 0 {
			b.err = fmt.Errorf("%s: %w", b.at.String(), err)
		}
	}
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

func (b *builder) spend(size int) bool {
	if b.size += size; b.size > MaxJSON {
		b.size = MaxJSON
		b.fail(errJSONSize)
	}
	return b.err == nil
}

// value builds the value whose first token is t.
func (b *builder) value(buf []byte, s *shape, t json.Token) []byte {
	b.depth++
	defer func() { b.depth-- }()
	if b.depth > maxJSONDepth+1 {
		b.fail(errJSONDepth)
	}
	_, nested := t.(json.Delim)
	switch {
	case b.err != nil:
	case t == nil && (s.kind == Pointer || s.kind == Slice || s.kind == Map):
		return append(buf, 0)
	case s.kind == Pointer && b.elem(s).kind != Pointer:
		return b.value(append(buf, 1), b.elem(s), t)
	case t == json.Delim('{') && s.kind == Struct:
		return b.object(buf, s)
	case t == json.Delim('[') && s.kind == Map:
		return b.entries(buf, s)
	case t == json.Delim('[') && s.kind >= String && s.kind != Struct:
		return b.elements(buf, s)
	case nested || t == nil:
		b.fail(fmt.Errorf("this is not %s; write it as export does", withArticle(s.kind)))
	default:
		from := len(buf)
		buf, err := AppendScalar(buf, s.kind, fmt.Sprint(t))
		b.fail(err)
		b.spend(len(buf) - from)
		return buf
	}
	return buf
}

func (b *builder) elements(buf []byte, s *shape) []byte {
	elem := &shape{kind: Uint8}
	if s.kind >= Array {
		elem = b.elem(s)
	}
	from, outer, count := len(buf), len(b.at), 0
	for ; b.more(); count++ {
		b.at.index(count)
		buf = b.value(buf, elem, b.token())
		b.at = b.at[:outer]
	}
	switch {
	case s.kind == Array && count != s.length:
		b.fail(fmt.Errorf("it has %d elements, and needs %d", count, s.length))
	case s.kind == Pointer && count > 1:
		b.fail(errors.New("a pointer has one target"))
	case s.kind != Array:
		return slices.Insert(buf, from, binary.AppendUvarint(nil, uint64(count))...)
	}
	return buf
}

func (b *builder) entries(buf []byte, s *shape) []byte {
	type entry struct {
		data []byte
		key  int // its length
	}
	var entries []entry
	errPair := errors.New("write a map as [[key, element], ...]")
	for b.more() && b.spend(1) {
		if b.token() != json.Delim('[') {
			b.fail(errPair)
		}
		key := b.value(nil, b.part(s, 0), b.token())
		entries = append(entries, entry{b.value(key, b.elem(s), b.token()), len(key)})
		if b.more() {
			b.fail(errPair)
		}
	}
	slices.SortFunc(entries, func(x, y entry) int { return bytes.Compare(x.data, y.data) })
	buf = binary.AppendUvarint(buf, uint64(len(entries)))
	for i, e := range entries {
		if b.err == nil && i > 0 && bytes.HasPrefix(entries[i-1].data, e.data[:e.key]) {
			b.fail(fmt.Errorf("the key %s comes twice", b.text(b.part(s, 0), e.data[:e.key])))
		}
		buf = append(buf, e.data...)
	}
	return buf
}

func (b *builder) object(buf []byte, s *shape) []byte {
	parts, outer := make([][]byte, len(s.parts)), len(b.at)
	for b.more() {
		name, _ := b.token().(string)
		i := b.fieldIndex(s, name, parts)
		if b.err != nil {
			return buf
		}
		b.at.field(s.names[i])
		parts[i] = b.value([]byte{}, b.part(s, i), b.token())
		b.at = b.at[:outer]
	}
	for _, i := range s.filled {
		// A zero value is all zero bytes, since its counts are zero too.
		if least := b.part(s, i).least; parts[i] == nil && b.spend(least) {
			parts[i] = make([]byte, least)
		}
		buf = append(buf, parts[i]...)
	}
	return buf
}

func (b *builder) fieldIndex(s *shape, name string, parts [][]byte) int {
	found, matches := 0, 0
	for i, field := range s.names {
		if field == name && parts[i] == nil { // only blank fields share a name
			return i
		}
		if strings.EqualFold(field, strings.TrimSpace(name)) {
			found, matches = i, matches+1
		}
	}
	switch {
	case matches == 0:
		b.fail(fmt.Errorf("there is no field %.40q; the fields are %.200s", name, strings.Join(s.names, ", ")))
	case parts[found] != nil || slices.Contains(s.names, name):
		b.fail(errors.New("the field " + strconv.Quote(name) + " comes twice"))
	case matches > 1:
		b.fail(fmt.Errorf("%q fits several fields; match the letter case of one", name))
	}
	return found
}
