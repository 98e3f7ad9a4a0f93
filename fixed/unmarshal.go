package fixed

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// UnmarshalText reads what [Parse] reads. On error x is unchanged.
func (x *Q32) UnmarshalText(text []byte) error { return setText(x, layout32, string(text)) }

// UnmarshalText reads what [ParseQ16] reads. On error x is unchanged.
func (x *Q16) UnmarshalText(text []byte) error { return setText(x, layout16, string(text)) }

func setText[T Q32 | Q16](x *T, l layout, text string) error {
	raw, err := l.parse(text)
	if err == nil {
		*x = T(raw)
	}
	return err
}

// UnmarshalJSON reads a number, or a string that holds one. As is the custom, null changes nothing.
func (x *Q32) UnmarshalJSON(data []byte) error { return setJSON(x, layout32, data) }

// UnmarshalJSON is as [Q32.UnmarshalJSON].
func (x *Q16) UnmarshalJSON(data []byte) error { return setJSON(x, layout16, data) }

func setJSON[T Q32 | Q16](x *T, l layout, data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return fmt.Errorf("fixed: %w: %w", ErrSyntax, err)
		}
	}
	return setText(x, l, text)
}

// Scan lets [fmt.Sscan] and its kin read what [Q32.Format] prints: a decimal that ends at a space, or raw units for
// an integer verb. Without it they would take "1.5" for one raw unit.
func (x *Q32) Scan(state fmt.ScanState, verb rune) error { return setScanned(x, layout32, state, verb) }

// Scan is as [Q32.Scan].
func (x *Q16) Scan(state fmt.ScanState, verb rune) error { return setScanned(x, layout16, state, verb) }

func setScanned[T Q32 | Q16](x *T, l layout, state fmt.ScanState, verb rune) error {
	length := 0
	token, err := state.Token(true, func(r rune) bool {
		length++
		return !unicode.IsSpace(r) && length <= MaxTextLen+1
	})
	base := map[rune]int{'b': 2, 'o': 8, 'd': 10, 'x': 16, 'X': 16}[verb]
	switch {
	case err != nil:
		return err
	case len(token) == 0:
		return io.EOF
	case base == 0:
		return setText(x, l, string(token))
	}
	raw, err := strconv.ParseInt(string(token), base, int(2*l.places))
	if err != nil {
		return fmt.Errorf("fixed: %%%c reads the raw units of a %s: %w", verb, l.name, err)
	}
	*x = T(raw)
	return nil
}
