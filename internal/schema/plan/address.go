package plan

import (
	"reflect"
	"unsafe"
)

// Address is the place of a value whose type is known only at run time. It is how replication reads and writes single fields
// of a state. The caller must take offsets and types from the value's own type.
type Address struct{ p unsafe.Pointer }

// AddressOf returns the address that a pointer holds.
func AddressOf[T any](v *T) Address { return Address{unsafe.Pointer(v)} }

// Add returns the address so many bytes further on.
func (a Address) Add(offset uintptr) Address { return Address{unsafe.Add(a.p, offset)} }

// Value returns the value at a, in a form that can be set even if it is an unexported field.
func (a Address) Value(typ reflect.Type) reflect.Value { return valueAt(typ, a.p) }

// Bytes returns the memory at a. It is read only.
func (a Address) Bytes(size int) []byte { return bytesAt(a.p, size) }

// Slice returns the first element and the length of the slice at a.
func (a Address) Slice() (first Address, length int) {
	s := (*sliceHeader)(a.p)
	return Address{s.data}, s.len
}

// As returns a as a pointer to the type that lies there.
func As[T any](a Address) *T { return (*T)(a.p) }

// Integer is how an integer or a boolean lies in memory.
type Integer uint8

// The integers.
const (
	Int8 Integer = iota + 1
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Bool
)

// IntegerOf returns how a type lies in memory, or 0 if it is neither an integer nor a boolean.
func IntegerOf(typ reflect.Type) Integer {
	width := map[uintptr]Integer{1: 0, 2: 1, 4: 2, 8: 3}[typ.Size()]
	switch kind := typ.Kind(); {
	case kind == reflect.Bool:
		return Bool
	case reflect.Int <= kind && kind <= reflect.Int64:
		return Int8 + width
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return Uint8 + width
	}
	return 0
}

// Load returns the integer at a.
func (a Address) Load(kind Integer) int64 {
	switch kind {
	case Int64, Uint64:
		return *(*int64)(a.p)
	case Int8:
		return int64(*(*int8)(a.p))
	case Int16:
		return int64(*(*int16)(a.p))
	case Int32:
		return int64(*(*int32)(a.p))
	case Uint16:
		return int64(*(*uint16)(a.p))
	case Uint32:
		return int64(*(*uint32)(a.p))
	default:
		return int64(*(*uint8)(a.p))
	}
}

// Store writes as many of the low bits of a value as the integer at a has.
func (a Address) Store(kind Integer, value int64) {
	switch kind {
	case Int64, Uint64:
		*(*int64)(a.p) = value
	case Int16, Uint16:
		*(*int16)(a.p) = int16(value)
	case Int32, Uint32:
		*(*int32)(a.p) = int32(value)
	case Bool:
		*(*bool)(a.p) = value != 0
	default:
		*(*int8)(a.p) = int8(value)
	}
}
