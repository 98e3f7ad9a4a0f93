package plan

import (
	"reflect"
	"unsafe"
)

// mapScratch is working memory for one map, whose keys and values have no addresses of their own.
type mapScratch struct {
	iter                    reflect.MapIter
	key, value              reflect.Value  // copies of the entry that iter is on
	built                   reflect.Value  // the value that is being made for the destination
	keyAt, valueAt, builtAt unsafe.Pointer // the addresses of those three
	encoded                 []byte         // the encoded entries, before they are sorted
	spans                   []span         // where each entry lies in encoded
}

type span struct{ from, to int }

// getScratch returns working memory for the map type n, holding zero values.
func (n *node) getScratch() *mapScratch {
	e := n.entries.get()
	if e.keyAt == nil {
		e.key, e.keyAt = newValue(n.key.typ)
		e.value, e.valueAt = newValue(n.elem.typ)
		e.built, e.builtAt = newValue(n.elem.typ)
	}
	return e
}

func newValue(typ reflect.Type) (reflect.Value, unsafe.Pointer) {
	pointer := reflect.New(typ)
	return pointer.Elem(), pointer.UnsafePointer()
}

// next loads the next key and value of e.iter.
func (e *mapScratch) next() bool {
	if !e.iter.Next() {
		return false
	}
	e.key.SetIterKey(&e.iter)
	e.value.SetIterValue(&e.iter)
	return true
}

func (n *node) putScratch(e *mapScratch) {
	e.iter.Reset(reflect.Value{})
	e.key.SetZero()
	e.value.SetZero()
	e.built.SetZero()
	n.entries.put(e)
}
