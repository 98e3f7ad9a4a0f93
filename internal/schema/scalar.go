package schema

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/isotick/isotick/fixed"
)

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
