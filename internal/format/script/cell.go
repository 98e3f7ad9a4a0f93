package script

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/schema/jsonconv"
	"github.com/isotick/isotick/internal/schema/shape"
)

// numbers reads numbers as a spreadsheet spells them.
type numbers struct {
	decimal    rune // 0 if unknown
	semicolons bool // the delimiter of the locales in which a point groups thousands
}

var (
	groupOrFraction = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	grouped         = map[rune]*regexp.Regexp{ // by decimal mark
		'.': regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`),
		',': regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`),
	}
	spaced     = regexp.MustCompile(`^-?[1-9]\d{0,2}([ '’\x{a0}\x{202f}]\d{3})+([.,]\d*)?$`)
	scientific = regexp.MustCompile(`^-?\d+(?:\.(\d*))?[eE]\+(\d+)$`)
	based      = regexp.MustCompile(`^0([xX][[:xdigit:]]{1,16}|[bB][01]{1,64})$`)
)

// plain returns a number with a decimal point and no grouping, or the text unchanged if it is no number.
func (n numbers) plain(text string, whole bool) (string, error) {
	text = strings.Replace(strings.TrimPrefix(text, "+"), "\u2212", "-", 1)
	if !strings.ContainsAny(text, ".,'’ \u00a0\u202f") {
		return text, nil
	}
	mark := n.decimal
	mayGroupThousands := whole || n.semicolons || strings.Contains(text, ",")
	switch {
	case spaced.MatchString(text):
		return strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", ",", ".").Replace(text), nil
	case mark != 0: // the user has said
	case groupOrFraction.MatchString(text) && mayGroupThousands:
		return "", fmt.Errorf("%q could have a fraction or thousands; say which with --decimal point or --decimal comma", text)
	case groupOrFraction.MatchString(text), grouped['.'].MatchString(text):
		mark = '.'
	case grouped[','].MatchString(text), strings.Contains(text, ","):
		mark = ','
	default:
		mark = '.'
	}
	group := map[rune]string{'.': ",", ',': "."}[mark]
	if grouped[mark].MatchString(text) {
		text = strings.ReplaceAll(text, group, "")
	} else if strings.Contains(text, group) {
		return "", fmt.Errorf("%.40q is not a number with %q as its decimal mark", text, mark)
	}
	return strings.Replace(text, ",", ".", 1), nil
}

// scalar returns a cell as jsonconv.AppendScalar takes it.
func (n numbers) scalar(kind shape.Kind, cell string) (string, error) {
	switch {
	case strings.HasPrefix(cell, `"`), kind == shape.String && strings.HasPrefix(cell, "["):
		return jsonText([]byte(cell))
	case !utf8.ValidString(cell):
		return "", errors.New("the text is not UTF-8; save the file as CSV UTF-8")
	case kind == shape.String:
		return cell, nil
	case cell == "":
		return "", errors.New("the cell is empty; write a value, such as 0")
	case kind == shape.Bool:
		return truth(cell)
	case kind == shape.Q16, kind == shape.Q32:
		return n.plain(cell, false)
	case based.MatchString(cell):
		v, _ := new(big.Int).SetString(cell, 0)
		return v.String(), nil
	}
	text, err := n.plain(cell, true)
	if err != nil {
		return "", err
	}
	if looksRounded(text) {
		return "", fmt.Errorf("%.40q looks rounded by a spreadsheet; write every digit, inside double quotes", cell)
	}
	return text, nil
}

// looksRounded reports whether a whole number is in a spreadsheet's scientific notation without showing every digit, or
// has only zeros past the digits that a spreadsheet keeps.
func looksRounded(number string) bool {
	if m := scientific.FindStringSubmatch(number); m != nil {
		power, _ := strconv.Atoi(m[2]) // one that is out of range gives the largest int
		if power > len(m[1]) {
			return true
		}
	}
	digits, err := jsonconv.WholeNumber(number)
	digits = strings.TrimLeft(digits, "-0")
	return err != nil || len(digits) > jsonconv.ExactDigits && strings.Trim(digits[jsonconv.ExactDigits:], "0") == ""
}

// truth knows the words that spreadsheets in the commonest languages put in place of true and false.
func truth(cell string) (string, error) {
	switch strings.ToLower(cell) {
	case "true", "1", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return "true", nil
	case "false", "0", "no", "n", "falsch", "faux", "falso", "onwaar":
		return "false", nil
	case "":
		return "", errors.New("the cell is empty; write true or false")
	}
	return "", fmt.Errorf("%.40q is neither true nor false", cell)
}

// appendCell appends the encoding of one field.
func (n numbers) appendCell(buf []byte, f jsonconv.Field, cell string) ([]byte, error) {
	if f.Kind > shape.String {
		mayBeNil := f.Kind == shape.Slice || f.Kind == shape.Map || f.Kind == shape.Pointer
		word := strings.ToLower(cell)
		switch {
		case cell == "" && !mayBeNil:
			return buf, errors.New("the cell is empty; write its value as JSON")
		case cell == "":
			cell = "null"
		case word == "null", word == "true", word == "false":
			cell = word
		}
		return f.AppendEncoding(buf, []byte(cell))
	}
	text, err := n.scalar(f.Kind, cell)
	if err != nil {
		return buf, err
	}
	return jsonconv.AppendScalar(buf, f.Kind, text)
}
