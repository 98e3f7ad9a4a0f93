package layout

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/plan"
)

// Paged is one kernel.Paged that goes to the clients. Replication sees it as an array of units. A unit is as many neighbouring
// numbers of one element as fit in 64 bits, and is only ever sent whole. Secret fields are in no unit.
type Paged struct {
	Index int
	Name  string // its path in the state
	// Field is its place among the fields of the root.
	Field     int
	MaxLength int
	Element   reflect.Type
	// HasSecrets says that some of an element is in no unit.
	HasSecrets bool

	offset uintptr
	size   uintptr // of an element
	units  []unit  // of an element
}

type unit struct {
	numbers []number
	bits    uint
}

// number is an integer or a boolean of an element. It takes so many bits of its unit, from shift on.
type number struct {
	offset      uintptr
	kind        plan.Integer
	bits, shift uint8
}

func unitsOf(numbers []number) (units []unit) {
	for len(numbers) > 0 {
		count, bits := 0, uint8(0)
		for count < len(numbers) && bits+numbers[count].bits <= 64 {
			numbers[count].shift = bits
			bits += numbers[count].bits
			count++
		}
		units = append(units, unit{numbers: numbers[:count], bits: uint(bits)})
		numbers = numbers[count:]
	}
	return units
}

func (n *number) mask() uint64 { return 1<<n.bits - 1 }

// loadEach reads the unit of neighbouring elements of some size. It takes one number at a time, which keeps the inner loop short.
func (u *unit) loadEach(first plan.Address, size uintptr, values []uint64) {
	clear(values)
	for _, n := range u.numbers {
		at, mask, shift := first.Add(n.offset), n.mask(), n.shift%64
		for i := range values {
			values[i] |= (uint64(at.Add(uintptr(i)*size).Load(n.kind)) & mask) << shift
		}
	}
}

func (u *unit) store(element plan.Address, value uint64) {
	for i := range u.numbers {
		n := &u.numbers[i]
		element.Add(n.offset).Store(n.kind, int64(value>>n.shift&n.mask()))
	}
}

// In returns the Paged as the state at an address holds it.
func (p *Paged) In(state plan.Address) *plan.Pages { return plan.As[plan.Pages](state.Add(p.offset)) }

// Units returns how many units so many elements have.
func (p *Paged) Units(length int) int { return length * len(p.units) }

// Bits returns the width of a unit, by its index in the whole Paged.
func (p *Paged) Bits(index int) uint {
	if len(p.units) == 1 {
		return p.units[0].bits
	}
	return p.units[index%len(p.units)].bits
}

// UnitBytes returns how many bytes the widest unit takes.
func (p *Paged) UnitBytes() int {
	var widest uint
	for _, u := range p.units {
		widest = max(widest, u.bits)
	}
	return int(widest+7) / 8
}

// Read fills values with the units from first on.
func (p *Paged) Read(pages *plan.Pages, first int, values []uint64) {
	element, part := first/len(p.units), first%len(p.units)
	for len(values) > 0 {
		at, count := pages.Run(element)
		run := values[:min(p.Units(count)-part, len(values))]
		if len(p.units) == 1 {
			p.units[0].loadEach(at, p.size, run)
		} else {
			p.readParts(at, part, run)
		}
		element, part, values = element+count, 0, values[len(run):]
	}
}

// readParts is Read within one page, from a unit of the element at an address.
func (p *Paged) readParts(first plan.Address, part int, values []uint64) {
	var offset uintptr
	for i := range values {
		p.units[part].loadEach(first.Add(offset), p.size, values[i:i+1])
		part, offset = p.next(part, offset)
	}
}

// Write sets the units from first on. Any value is valid.
func (p *Paged) Write(pages *plan.Pages, first int, values []uint64) {
	element, part := first/len(p.units), first%len(p.units)
	for len(values) > 0 {
		at, count := pages.EditRun(element)
		run := values[:min(p.Units(count)-part, len(values))]
		var offset uintptr
		for _, value := range run {
			p.units[part].store(at.Add(offset), value)
			part, offset = p.next(part, offset)
		}
		element, values = element+count, values[len(run):]
	}
}

// next steps from one unit, of the element at an offset in a page, to the one after it.
func (p *Paged) next(part int, offset uintptr) (int, uintptr) {
	if part+1 < len(p.units) {
		return part + 1, offset
	}
	return 0, offset + p.size
}
