package migrate

import (
	"fmt"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
)

// Effect is what a migration does to a field.
type Effect string

// The effects. With the last two, saved data is lost.
const (
	Kept     Effect = "kept"
	Widened  Effect = "widened"
	Narrowed Effect = "narrowed" // every value in this snapshot fits, and one in another may not
	Reshaped Effect = "reshaped" // an array, a slice or a Paged has another length or has become another of these
	Added    Effect = "new"
	NoPlace  Effect = "no place"
	NoFit    Effect = "does not fit"
)

// Change is what happens at one place in a type.
type Change struct {
	Path     string // such as Units.Items[].HP; empty for the whole value
	Effect   Effect
	Was, Now string // the two types; one is empty for a field that is new or has no place

	Tag     string // "const" or "-", if that tag is why the field has no place
	Misfits int    // how many values do not fit; 0 if it is the type that does not
	Example string // the first of them

	Settlement Settlement
	Left       []string // if the game has settled only a part of the field, the other parts
}

// Lost reports whether the change loses saved data that the game has neither read nor dropped.
func (c *Change) Lost() bool { return c.loses() && c.Settlement == Unsettled }

func (c *Change) loses() bool { return c.Effect == NoPlace || c.Effect == NoFit }

// Subject returns the path as the subject of a sentence.
func (c *Change) Subject() string {
	if c.Path == "" {
		return "the state"
	}
	return c.Path
}

// Cause says why the field is lost, or returns "" if the types say it all.
func (c *Change) Cause() string {
	var causes []string
	switch {
	case c.Tag != "":
		causes = append(causes, fmt.Sprintf("it is now tagged `isotick:%q`", c.Tag))
	case c.Misfits == 1:
		causes = append(causes, "the saved value is "+c.Example)
	case c.Misfits > 1:
		causes = append(causes, fmt.Sprintf("%d saved values do not fit, and the first is %s", c.Misfits, c.Example))
	}
	if len(c.Left) > 0 {
		causes = append(causes, fmt.Sprintf("fix neither reads nor drops %.300s", strings.Join(c.Left, ", ")))
	}
	return strings.Join(causes, "; ")
}

// loss describes a change that loses data.
func (c *Change) loss() string {
	text := fmt.Sprintf("%s (%s) has no place", c.Subject(), c.Was)
	if c.Effect == NoFit {
		text = fmt.Sprintf("%s (%s) does not fit %s", c.Subject(), c.Was, c.Now)
	}
	if cause := c.Cause(); cause != "" {
		text += ": " + cause
	}
	return text
}

// effect returns what a step that has run did at its own place, or "" if only its parts did anything.
func (s *step) effect() Effect {
	switch {
	case s.misfits > 0 || s.action == replaceValue:
		return NoFit
	case s.action == skipSaved:
		return NoPlace
	case s.action == addNew:
		return Added
	case s.action == copyBytes:
		return Kept
	case s.action == convertNumber && widens(s.from.Kind, s.to.Kind):
		return Widened
	case s.action == convertNumber:
		return Narrowed
	case s.action == convertElements && s.reshapes():
		return Reshaped
	}
	return ""
}

// eachChange visits what the steps have done, in the order of the saved fields.
func eachChange(root *step, saved, target *shape.Graph, visit func(*step, Change)) {
	isBookkeeping := map[*step]bool{} // A table's list of IDs is the library's own affair.
	root.each(func(s *step) {
		if s.action == convertFields && isTable(target, s.to) {
			isBookkeeping[s.parts[tableGenerations]], isBookkeeping[s.parts[tableFree]] = true, true
		}
		effect := s.effect()
		if effect == "" || isBookkeeping[s] {
			return
		}
		c := Change{Path: s.path.String(), Effect: effect, Tag: s.tag, Misfits: s.misfits, Example: s.example}
		if s.from != nil {
			c.Was = typeName(saved, s.from)
		}
		if s.to != nil {
			c.Now = typeName(target, s.to)
		}
		visit(s, c)
	})
}

// maxListed keeps an error short when the file is of quite another type.
const maxListed = 200

// list puts each item on a line of its own.
func list(items []string) string {
	if more := len(items) - maxListed; more > 0 {
		items = append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", more))
	}
	return "\n\t" + strings.Join(items, "\n\t")
}
