package migrate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/shape"
)

// Migration takes one saved value to a new type, and keeps account of what that loses.
type Migration struct {
	saved  *shape.Graph
	data   []byte
	target *plan.Dynamic
	root   *step

	settled settled
	unknown []string // the paths that were dropped and lead nowhere
}

// New checks a saved value against its description, and compares that with a new type. It keeps data, and never writes to it.
func New(saved *shape.Graph, data []byte, to reflect.Type) (*Migration, error) {
	if err := saved.Check(data); err != nil {
		return nil, err
	}
	target, err := plan.CompileDynamic(to)
	if err != nil {
		return nil, err
	}
	root, err := matchTypes(saved, target, false)
	if err != nil {
		return nil, err
	}
	return &Migration{saved: saved, data: data, target: target, root: root}, nil
}

// Convert returns the value in the new type's encoding. It calls initial, if it must, for the encoding of the value that
// provides the new fields. Call it once, before Changes and Losses.
func (m *Migration) Convert(initial func() []byte) ([]byte, error) {
	if m.root.action == copyBytes {
		return m.data, nil
	}
	return convert(m.root, m.saved, m.data, m.target, initial())
}

// Has reports whether the saved type has a place.
func (m *Migration) Has(written string) bool {
	_, found := findPath(m.saved, written)
	return found
}

// Drop settles whatever is lost at a place, or beneath it.
func (m *Migration) Drop(written string) {
	at, found := findPath(m.saved, written)
	if found {
		m.settled.add(at, Dropped)
	} else if !slices.Contains(m.unknown, written) {
		m.unknown = append(m.unknown, written)
	}
}

// Read converts the saved value to the type that into points to, which must get every one of its fields from it. That settles
// the fields that were read.
func (m *Migration) Read(into any) error {
	pointer := reflect.ValueOf(into)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("it got %.100T, which it cannot fill; pass a pointer to a struct", into)
	}
	target, err := plan.CompileDynamic(pointer.Type().Elem())
	if err != nil {
		return err
	}
	root, err := matchTypes(m.saved, target, true)
	if err != nil {
		return err
	}
	encoded, err := convert(root, m.saved, m.data, target, nil)
	if err != nil {
		return err
	}
	if err := m.checkRead(root, target.Graph); err != nil {
		return err
	}
	if err := target.Decode(encoded, pointer); err != nil {
		return err
	}
	root.each(func(s *step) {
		if s.action == copyBytes || s.action == convertNumber || s.action == repeatOuter {
			m.settled.add(s.path, Read)
		}
	})
	return nil
}

// checkRead refuses a struct with a field that the saved value cannot fill. Left zero, it would pass for a saved value.
func (m *Migration) checkRead(root *step, target *shape.Graph) error {
	var faults []string
	eachChange(root, m.saved, target, func(_ *step, c Change) {
		switch c.Effect {
		case Added:
			faults = append(faults, c.Subject()+" is not in the snapshot")
		case NoFit:
			faults = append(faults, c.loss())
		}
	})
	if len(faults) == 0 {
		return nil
	}
	return errors.New("the snapshot cannot fill the struct; give each field the name and type that it was saved with, and ask Old.Version or Old.Has first if some versions lack it:" + list(faults))
}

// Changes lists what the conversion did, and how each loss is settled so far.
func (m *Migration) Changes() (changes []Change) {
	eachChange(m.root, m.saved, m.target.Graph, func(s *step, c Change) {
		if c.loses() {
			var left []*path
			c.Settlement, left = m.settled.of(m.saved, s.path, s.from)
			for _, at := range left {
				c.Left = append(c.Left, at.String())
			}
		}
		changes = append(changes, c)
	})
	return changes
}

// Losses describes the saved fields that are lost and not settled, each on a new line. It returns "" if there are none.
func (m *Migration) Losses() string {
	var losses []string
	for _, c := range m.Changes() {
		if c.Lost() {
			losses = append(losses, c.loss())
		}
	}
	if len(losses) == 0 {
		return ""
	}
	for _, written := range m.unknown {
		losses = append(losses, fmt.Sprintf("(fix drops %.200q, which the snapshot does not have)", written))
	}
	return list(losses)
}

// Handle is embedded, through an unexported alias, by the public type that stands for a Migration. The tool reaches it with Of.
type Handle struct{ m *Migration }

// Handle returns the handle of m.
func (m *Migration) Handle() Handle { return Handle{m} }

func (h *Handle) migration() *Migration { return h.m }

// Of returns the Migration of a type that embeds a Handle, or nil for its zero value.
func Of(h interface{ migration() *Migration }) *Migration { return h.migration() }
