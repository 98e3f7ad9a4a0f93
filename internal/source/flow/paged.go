package flow

import (
	"go/types"

	"github.com/isotick/isotick/internal/source/saved"
)

// pages is the step from a kernel.Paged to its contents. The analysis takes a Paged for a struct with one slice of that name.
const pages = "(pages)"

func isPaged(t types.Type) bool { return saved.PagedElement(t) != nil }

// applyPaged stands in for a method of kernel.Paged, whose receiver is the first of args.
func (m *Machine) applyPaged(e event, method saved.PagedMethod, args []value) (results []value) {
	lists := m.parts(args[0], pages)
	switch method {
	case saved.Len:
		m.read(e, lists)
	case saved.At:
		return []value{m.load(e, m.elementsOf(e, lists))}
	case saved.Peek, saved.Edit:
		return []value{m.elementsOf(e, lists)}
	case saved.Resize:
		m.touch(e, lists)
	case saved.CopyFrom:
		m.copyEach(e, args[0], args[1])
	case saved.Swap:
		m.copyEach(e, args[0], args[1])
		m.copyEach(e, args[1], args[0])
	}
	return results
}

// elementsOf returns the address of the elements of some Paged values. Each has its own, besides any that it was assigned.
func (m *Machine) elementsOf(e event, lists value) value {
	return m.load(e, lists).with(m.parts(lists, deref))
}

// copyEach makes a deep copy to each place at one address from each at another.
func (m *Machine) copyEach(e event, address, from value) {
	for _, to := range address.places() {
		for _, source := range from.places() {
			m.copyDeep(e, to, source, map[[2]*place]bool{})
		}
	}
}
