package jsonconv

import (
	"encoding/binary"
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/wire"
)

// AppendScalar appends the encoding of a boolean, number or string that is written as Go would print it.
func AppendScalar(buf []byte, kind shape.Kind, text string) ([]byte, error) {
	if kind == shape.String {
		return wire.AppendBytes(buf, text), nil
	}
	raw, err := parseBits(kind, text)
	if err != nil {
		return buf, err
	}
	end := len(buf) + kind.Width()
	return binary.LittleEndian.AppendUint64(buf, raw)[:end], nil
}

// parseBits returns the bits of a boolean or a number.
func parseBits(kind shape.Kind, text string) (uint64, error) {
	bits := 8 * kind.Width()
	switch kind {
	case shape.Bool:
		switch text {
		case "true":
			return 1, nil
		case "false":
			return 0, nil
		}
		return 0, fmt.Errorf("%.40q is neither true nor false", text)
	case shape.Q16:
		v, err := fixed.ParseQ16(text)
		return uint64(v), err
	case shape.Q32:
		v, err := fixed.Parse(text)
		return uint64(v), err
	case shape.Int8, shape.Int16, shape.Int32, shape.Int64:
		v, err := ParseInt(text, bits)
		return uint64(v), err
	case shape.Uint8, shape.Uint16, shape.Uint32, shape.Uint64:
		return ParseUint(text, bits)
	}
	return 0, fmt.Errorf("%.40q is not %s; write it as export does", text, kind.WithArticle())
}
