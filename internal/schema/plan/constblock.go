package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/text"
)

// ConstWrite is one place where const data has changed, with its two values in words.
type ConstWrite struct{ Path, Was, Now string }

// constBlock is one piece of const data, and a copy of it.
type constBlock interface {
	compare(d *constDiffer)
	restore()
}

// memoryBlock is the elements of a slice, or a single value in the form of a slice of one.
type memoryBlock struct {
	path     string
	indexed  bool // it is a real slice, so the path of an element has an index
	was, now reflect.Value
}

func (b *memoryBlock) compare(d *constDiffer) {
	switch {
	case bytes.Equal(elementBytes(b.was), elementBytes(b.now)):
	case b.indexed:
		d.elements(b.was, b.now, text.Path(b.path))
	default:
		d.values(b.was.Index(0), b.now.Index(0), text.Path(b.path))
	}
}

func (b *memoryBlock) restore() { reflect.Copy(b.now, b.was) }

// elementBytes returns the memory of a slice's elements.
func elementBytes(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// mapBlock is the entries of a map.
type mapBlock struct {
	path     string
	was, now reflect.Value
}

func (b *mapBlock) compare(d *constDiffer) {
	// A map has no order, so all of its writes are found and sorted. The same ones then come first on every machine.
	all := constDiffer{name: d.name, limit: d.limit + b.was.Len() + b.now.Len()}
	path := text.Path(b.path)
	for key, was := range b.was.Seq2() {
		now := b.now.MapIndex(key)
		if now.IsValid() {
			all.values(addressable(was), addressable(now), withKey(path, key))
		} else if canBeFound(key) {
			all.report(withKey(path, key), "present", "absent")
		}
	}
	for _, key := range b.now.MapKeys() {
		if !b.was.MapIndex(key).IsValid() && canBeFound(key) {
			all.report(withKey(path, key), "absent", "present")
		}
	}
	slices.SortFunc(all.writes, func(a, b ConstWrite) int { return cmp.Compare(a.Path, b.Path) })
	d.writes = append(d.writes, all.writes[:min(len(all.writes), d.limit-len(d.writes))]...)
}

func (b *mapBlock) restore() {
	b.now.Clear()
	for key, value := range b.was.Seq2() {
		b.now.SetMapIndex(key, value)
	}
}

// savedBlock is a self-saving value. Only what it saves is const, so it may keep a cache.
type savedBlock struct {
	path  string
	value selfSaver
	was   []byte
}

func (b *savedBlock) compare(d *constDiffer) {
	if now := b.value.AppendState(nil); !bytes.Equal(now, b.was) {
		d.report(text.Path(b.path), fmt.Sprintf("hash %016x", xxhash.Sum64(b.was)), fmt.Sprintf("hash %016x", xxhash.Sum64(now)))
	}
}

// restore ignores an error, because the data then keeps another hash, which the next load of a snapshot reports.
func (b *savedBlock) restore() { _ = b.value.LoadState(bytes.Clone(b.was)) }

// exportedBlock is a value that is saved as plain data.
type exportedBlock struct {
	path      string
	value     unsafe.Pointer
	converter converter
	was       reflect.Value
}

func (b *exportedBlock) export() reflect.Value {
	plain := reflect.New(b.converter.plainType())
	b.converter.exportState(b.value, plain.UnsafePointer())
	return plain.Elem()
}

func (b *exportedBlock) compare(d *constDiffer) { d.values(b.was, b.export(), text.Path(b.path)) }

// restore ignores an error for the same reason as that of a savedBlock.
func (b *exportedBlock) restore() { _ = b.converter.importState(b.value, b.was.Addr().UnsafePointer()) }

// constDiffer collects the writes in blocks, up to a limit.
type constDiffer struct {
	name   string
	limit  int
	writes []ConstWrite
}

func (d *constDiffer) full() bool { return len(d.writes) >= d.limit }

func (d *constDiffer) report(path text.Path, was, now string) {
	if !d.full() {
		d.writes = append(d.writes, ConstWrite{Path: path.String(), Was: was, Now: now})
	}
}

// values compares two values that have addresses. The target of an unchanged reference is a block of its own.
func (d *constDiffer) values(was, now reflect.Value, path text.Path) {
	if bytes.Equal(valueBytes(was), valueBytes(now)) {
		return
	}
	asPlainData, asBytes := savingOf(was.Type())
	opaque := asPlainData != nil || asBytes
	switch {
	case was.Kind() == reflect.Array && !opaque:
		d.elements(was, now, path)
	case was.Kind() == reflect.Struct && !opaque:
		for i := range was.NumField() {
			if f := was.Type().Field(i); isHashed(f) {
				d.values(fieldOf(was, i), fieldOf(now, i), withField(path, f.Name))
			}
		}
	case d.hash(was) != d.hash(now): // a reference to an equal copy is no change
		d.report(path, d.words(was), d.words(now))
	}
}

func (d *constDiffer) elements(was, now reflect.Value, path text.Path) {
	for i := 0; i < was.Len() && !d.full(); i++ {
		if !bytes.Equal(valueBytes(was.Index(i)), valueBytes(now.Index(i))) {
			d.values(was.Index(i), now.Index(i), withIndex(path, i))
		}
	}
}

func valueBytes(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

func (d *constDiffer) hash(v reflect.Value) uint64 {
	h := constHasher{name: d.name, seen: map[target]uint64{}, converters: map[reflect.Type]converter{}}
	h.value(v)
	return h.fold(0)
}

func (d *constDiffer) words(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return fmt.Sprintf("%.120q", v)
	case kind == reflect.Bool, v.CanInt(), v.CanUint(), v.CanFloat(), v.CanComplex():
		return fmt.Sprint(v)
	case kind == reflect.Slice, kind == reflect.Map:
		return fmt.Sprintf("length %d (hash %016x)", v.Len(), d.hash(v))
	case kind == reflect.Pointer && v.IsNil(), kind == reflect.Interface && v.IsNil():
		return "nil"
	}
	return fmt.Sprintf("hash %016x", d.hash(v))
}

// canBeFound reports whether a map's key equals itself, which a NaN does not.
func canBeFound(key reflect.Value) bool {
	same := key
	return key.Equal(same)
}
