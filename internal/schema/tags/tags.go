// Package tags reads the isotick tag of a struct field.
package tags

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/isotick/isotick/fixed"
)

// MaxAngleBits is the most bits that an angle may be given.
const MaxAngleBits = 24

// Set is the words of one tag. Only Scratch and Const change what is saved.
type Set struct {
	Scratch, Const bool
	Once, Loose    bool

	Secret, Owner bool
	Seat, Seats   bool
	Predict       bool
	Pos, Cut      bool
	Step          fixed.Q32 // 0 if there is none
	Angle         int       // bits of a turn, or 0
}

const words = `-, const, once, loose, secret, owner, seat, seats, predict, pos, cut, step=1/32 and angle=8`

// Of reads a field's tag. The error is the rest of a sentence that begins with the field.
func Of(tag reflect.StructTag) (Set, error) {
	var set Set
	value, tagged := tag.Lookup("isotick")
	// Lookup does not find a tag whose quotes are missing.
	malformed := strings.HasPrefix(string(tag), "isotick:") || strings.Contains(string(tag), " isotick:")
	switch {
	case !tagged && malformed:
		return set, fmt.Errorf("has the unknown tag `%s`; put the words in quotes, as in `isotick:\"-\"` or `isotick:\"const\"`", tag)
	case !tagged:
		return set, nil
	case value == "-":
		return Set{Scratch: true}, nil
	case value == "const":
		return Set{Const: true}, nil
	}
	for word := range strings.SplitSeq(value, ",") {
		if err := set.add(strings.TrimSpace(word)); err != nil {
			return Set{}, fmt.Errorf("has the unknown tag `%s`; %w", tag, err)
		}
	}
	return set, nil
}

func (s *Set) add(word string) error {
	flags := map[string]*bool{
		"once": &s.Once, "loose": &s.Loose, "secret": &s.Secret, "owner": &s.Owner,
		"seat": &s.Seat, "seats": &s.Seats, "predict": &s.Predict, "pos": &s.Pos, "cut": &s.Cut,
	}
	name, argument, _ := strings.Cut(word, "=")
	var err error
	switch {
	case flags[word] != nil:
		*flags[word] = true
	case (name == "step" || name == "angle") && (s.Step != 0 || s.Angle != 0):
		err = errors.New("it has more than one step or angle, so keep one of them")
	case name == "step":
		s.Step, err = parseStep(argument)
	case name == "angle":
		s.Angle, err = parseAngle(argument)
	case word == "-" || word == "const":
		err = fmt.Errorf("%q cannot be combined with other words", word)
	default:
		err = errors.New("use `isotick:\"-\"` for scratch or `isotick:\"const\"` for read-only data; all the words are " + words)
	}
	return err
}

func parseStep(text string) (fixed.Q32, error) {
	top, bottom, isFraction := strings.Cut(text, "/")
	if !isFraction {
		bottom = "1"
	}
	numerator, topErr := fixed.Parse(top)
	denominator, bottomErr := fixed.Parse(bottom)
	step := numerator.Div(denominator)
	inRange := denominator > 0 && step > 0 && step < fixed.Max // Div saturates.
	if topErr != nil || bottomErr != nil || !inRange {
		return 0, errors.New("a step is a positive number or fraction, such as step=5, step=0.01 or step=1/32")
	}
	return step, nil
}

func parseAngle(text string) (int, error) {
	bits, err := strconv.Atoi(text)
	if err != nil || bits < 2 || bits > MaxAngleBits {
		return 0, fmt.Errorf("an angle takes from 2 to %d bits, as in angle=8", MaxAngleBits)
	}
	return bits, nil
}
