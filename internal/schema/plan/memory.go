package plan

import (
	"reflect"
	"unsafe"
)

// at returns the address of element i in an array of n that begins at p.
func (n *node) at(p unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(p, uintptr(i)*n.size) }

// sliceHeader is the memory of any slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

// memoryOf returns the bytes of *v. Their number is a constant, so a small copy of them needs no call.
func memoryOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// valueAt returns the value at p in a form that can be read and set, even if it is an unexported field.
func valueAt(typ reflect.Type, p unsafe.Pointer) reflect.Value { return reflect.NewAt(typ, p).Elem() }

// Untyped reports whether a value of typ may lead to memory of any type at all.
func Untyped(typ reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Interface, reflect.Func, reflect.UnsafePointer, reflect.Chan:
		return true
	}
	return false
}
