package text

import (
	"strconv"
	"strings"
)

// maxPathText is the length, in bytes, past which a path loses its middle.
const maxPathText = 512

// Path names a part of a value as Go would, such as Units[12].Pos.X. Following a pointer adds nothing to it. To go back
// out of a part, cut the path to the length that it had before.
type Path []byte

// Field goes into a struct's field.
func (p *Path) Field(name string) {
	if len(*p) > 0 {
		*p = append(*p, '.')
	}
	*p = append(*p, name...)
}

// Index goes into an element of an array or slice.
func (p *Path) Index(i int) {
	*p = append(*p, '[')
	*p = strconv.AppendInt(*p, int64(i), 10)
	*p = append(*p, ']')
}

// Key goes into an element of a map.
func (p *Path) Key(key string) {
	*p = append(*p, '[')
	*p = append(*p, key...)
	*p = append(*p, ']')
}

func (p *Path) String() string {
	b := *p
	if len(b) <= maxPathText {
		return string(b)
	}
	head, tail := b[:maxPathText/2], b[len(b)-maxPathText/2:]
	return strings.ToValidUTF8(string(head)+"…"+string(tail), "")
}

// Subject returns the path as the subject of a sentence, which cannot be empty.
func (p *Path) Subject() string {
	if len(*p) == 0 {
		return "the value"
	}
	return p.String()
}
