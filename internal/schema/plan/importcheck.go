package plan

import (
	"bytes"
	"slices"
	"unsafe"
)

// importChecked is savedAs for an exact decoder. After the import it overwrites the plain data, as the next decode
// would, to see whether the value changes with it. The value's old encoding serves as that other data.
func (d *decoder) importChecked(n *node, p unsafe.Pointer) {
	defer d.failOnPanic("ExportState")
	scratch := importScratch{n.savedAs.newPlain(), newAllocator()}
	var old []byte
	overwriteScratch := func() {
		scratch.allocator.restart()
		// Only the writes matter here. If the old data does not decode, fewer of them are made.
		_ = n.savedAs.plain.decodeRoot(scratch.allocator, old, scratch.at)
	}
	// The library makes zero values only to import into them, so one need not be fit to export.
	if !valueAt(n.typ, p).IsZero() {
		old = n.encoding(p)
		overwriteScratch() // so that the scratch has room for the old data as well as the new
	}

	from := d.Offset()
	scratch.allocator.restart()
	d.importThrough(n, p, &scratch)
	d.checkImported(n, p, from, importSkips)
	if old != nil {
		overwriteScratch()
		d.checkImported(n, p, from, importKeeps)
	}
}

// checkImported fails with a breach of rule, unless the value at p encodes as the bytes that were read since an offset.
func (d *decoder) checkImported(n *node, p unsafe.Pointer, from int, rule string) {
	if d.Err() != nil {
		return
	}
	imported, got := d.Since(from), n.encoding(p)
	if bytes.Equal(got, imported) {
		return
	}
	for range exportRepeats {
		if again := n.encoding(p); !bytes.Equal(again, got) {
			rule = exportVaries
			break
		}
	}
	head, tail := d.Since(0)[:from], d.Peek(d.Len())
	d.Fail(&Breach{Rule: rule, Want: slices.Concat(head, imported, tail), Got: slices.Concat(head, got, tail)})
}

// encoding returns the encoding of the value at p, made without the plain data that earlier calls have used.
func (n *node) encoding(p unsafe.Pointer) []byte {
	e := encoder{name: n.path, check: new(exportCheck)}
	e.encode(n, p, 1)
	return e.buf
}
