package plan

import (
	"fmt"
	"reflect"
	"unsafe"
)

// savedAs is the plan for a type that shows itself as plain data. The type's encoding and shape are those of the data.
// A value of the data is borrowed for one call, so a snapshot holds none and goroutines share none.
type savedAs struct {
	converter
	plain *node

	// The two kinds of working memory stay apart, because the game manages the memory of the first, and an allocator
	// that of the second.
	exports pool[exportScratch]
	imports pool[importScratch]
}

// exportScratch is plain data for ExportState to overwrite.
type exportScratch struct{ at unsafe.Pointer }

// importScratch is plain data to decode into, for ImportState to read.
type importScratch struct {
	at        unsafe.Pointer
	allocator *allocator
}

func (s *savedAs) newPlain() unsafe.Pointer { return reflect.New(s.plain.typ).UnsafePointer() }

// export returns the plain data of the value at p. The caller puts it back in s.exports.
func (s *savedAs) export(p unsafe.Pointer) *exportScratch {
	scratch := s.exports.get()
	if scratch.at == nil {
		scratch.at = s.newPlain()
	}
	s.exportState(p, scratch.at)
	return scratch
}

func (a *allocator) copySavedAs(n *node, dst, src unsafe.Pointer) {
	s := n.savedAs
	exported := s.export(src)
	err := a.load(n, dst, func() error { return s.importState(dst, exported.at) })
	if err != nil {
		panic(fmt.Errorf("%s: ImportState refused what ExportState wrote: %w", n.path, err))
	}
	s.exports.put(exported)
}

func (e *encoder) savedAs(n *node, p unsafe.Pointer) {
	if e.check != nil {
		e.exportAfresh(n, p)
		return
	}
	s := n.savedAs
	exported := s.export(p)
	e.encode(s.plain, exported.at, 1)
	s.exports.put(exported)
}

func (d *decoder) savedAs(n *node, p unsafe.Pointer) {
	s := n.savedAs
	if d.exact {
		d.importChecked(n, p)
		return
	}
	if d.allocator == nil {
		d.importThrough(n, p, &importScratch{at: s.newPlain()})
		return
	}
	scratch := s.imports.get()
	if scratch.at == nil {
		*scratch = importScratch{s.newPlain(), newAllocator()}
	}
	scratch.allocator.restart()
	d.importThrough(n, p, scratch)
	// Refused data may have been large, so its memory is not kept.
	if d.Err() == nil {
		scratch.allocator.end()
		s.imports.put(scratch)
	}
}

// importThrough decodes plain data into scratch, and imports it into the value at p.
func (d *decoder) importThrough(n *node, p unsafe.Pointer, scratch *importScratch) {
	s := n.savedAs
	outer := d.allocator
	d.allocator = scratch.allocator
	d.decode(s.plain, scratch.at, 1)
	d.allocator = outer
	if d.Err() != nil {
		return
	}
	defer d.failOnPanic("ImportState")
	err := d.allocator.load(n, p, func() error { return s.importState(p, scratch.at) })
	if err != nil {
		d.Fail(fmt.Errorf("ImportState: %w", err))
	}
}
