package schema

import (
	"reflect"
	"unsafe"
)

// entry is room to work on one map, whose keys and values have no addresses of their own.
type entry struct {
	iter                reflect.MapIter
	key, value, built   reflect.Value
	keyAt, valueAt, out unsafe.Pointer // out is the address of built
	encoded             []byte
	spans               []span
}

type span struct{ from, to int }

// borrow returns an entry for the map type n, holding zero values.
func (n *node) borrow() *entry {
	e := n.entries.get()
	if e.keyAt == nil {
		key, value, built := reflect.New(n.key.typ), reflect.New(n.elem.typ), reflect.New(n.elem.typ)
		e.key, e.value, e.built = key.Elem(), value.Elem(), built.Elem()
		e.keyAt, e.valueAt, e.out = key.UnsafePointer(), value.UnsafePointer(), built.UnsafePointer()
	}
	return e
}

// next loads the next key and value of e.iter.
func (e *entry) next() bool {
	if !e.iter.Next() {
		return false
	}
	e.key.SetIterKey(&e.iter)
	e.value.SetIterValue(&e.iter)
	return true
}

func (n *node) giveBack(e *entry) {
	e.iter.Reset(reflect.Value{})
	e.key.SetZero()
	e.value.SetZero()
	e.built.SetZero()
	n.entries.put(e)
}
