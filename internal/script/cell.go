package script

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/isotick/isotick/internal/schema"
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
	scientific = regexp.MustCompile(`^(-?\d)(?:\.(\d+))?[eE]\+?(\d{1,2})$`)
	based      = regexp.MustCompile(`^0([xX][[:xdigit:]]{1,16}|[bB][01]{1,64})$`)
)

// plain returns a number with a decimal point and no grouping, or the text unchanged if it is no number.
func (n numbers) plain(text string, whole bool) (string, error) {
	text = strings.Replace(strings.TrimPrefix(text, "+"), "\u2212", "-", 1)
	if !strings.ContainsAny(text, ".,'’ \u00a0\u202f") {
		return text, nil
	}
	mark := n.decimal
	switch {
	case spaced.MatchString(text):
		return strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", ",", ".").Replace(text), nil
	case mark != 0:
	case groupOrFraction.MatchString(text) && (whole || n.semicolons || strings.Contains(text, ",")):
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

// scalar returns a cell as schema.AppendScalar takes it.
func (n numbers) scalar(kind schema.Kind, cell string) (string, error) {
	switch {
	case strings.HasPrefix(cell, `"`), kind == schema.String && strings.HasPrefix(cell, "["):
		return jsonText([]byte(cell))
	case !utf8.ValidString(cell):
		return "", errors.New("the text is not UTF-8; save the file as CSV UTF-8")
	case kind == schema.String:
		return cell, nil
	case cell == "":
		return "", errors.New("the cell is empty; write a value, such as 0")
	case kind == schema.Bool:
		return truth(cell)
	case kind == schema.Q16, kind == schema.Q32:
		return n.plain(cell, false)
	case based.MatchString(cell):
		v, _ := new(big.Int).SetString(cell, 0)
		return v.String(), nil
	}
	text, err := n.plain(cell, true)
	// Scientific notation is exact only if it shows every digit.
	if m := scientific.FindStringSubmatch(text); m != nil {
		if power, _ := strconv.Atoi(m[3]); power <= len(m[2]) {
			text = m[1] + m[2][:power] + "." + m[2][power:]
		}
	}
	text = schema.WholeNumber(text)
	digits := strings.TrimLeft(text, "-0")
	if strings.Contains(strings.ToUpper(text), "E+") ||
		len(digits) > schema.ExactDigits && strings.Trim(digits[schema.ExactDigits:], "0") == "" {
		return "", fmt.Errorf("%.40q looks rounded by a spreadsheet; write every digit, inside double quotes", cell)
	}
	return text, err
}

// truth knows the words that spreadsheets in the commonest languages put in place of true and false.
func truth(cell string) (string, error) {
	switch strings.ToLower(cell) {
	case "true", "1", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return "true", nil
	case "false", "0", "no", "n", "falsch", "faux", "falso", "onwaar":
		return "false", nil
	}
	return "", fmt.Errorf("%.40q is neither true nor false", cell)
}

// appendCell appends the encoding of one field.
func (n numbers) appendCell(buf []byte, f schema.Field, cell string) ([]byte, error) {
	if f.Kind > schema.String {
		if cell == "" && f.Kind != schema.Slice && f.Kind != schema.Map && f.Kind != schema.Pointer {
			return buf, errors.New("the cell is empty; write its value as JSON")
		} else if cell == "" || strings.EqualFold(cell, "null") {
			cell = "null"
		} else if word := strings.ToLower(cell); word == "true" || word == "false" {
			cell = word
		}
		return f.AppendEncoding(buf, []byte(cell))
	}
	text, err := n.scalar(f.Kind, cell)
	if err != nil {
		return buf, err
	}
	return schema.AppendScalar(buf, f.Kind, text)
}
