package plan

import (
	"math"
	"reflect"
	"testing"
)

// storesAndLoads writes the lowest and the highest value of a type between two neighbours, which must stay as they are.
func storesAndLoads[T comparable](t *testing.T, neighbour T, values map[int64]T) {
	t.Helper()
	typ := reflect.TypeFor[T]()
	for number, want := range values {
		row := [3]T{neighbour, neighbour, neighbour}
		middle := AddressOf(&row).Add(typ.Size())
		middle.Store(IntegerOf(typ), number)
		if loaded := middle.Load(IntegerOf(typ)); row != [3]T{neighbour, want, neighbour} || loaded != number {
			t.Errorf("%v: %d is stored as %v and loaded as %d", typ, number, row, loaded)
		}
	}
}

func TestAddressStoresAndLoadsEveryInteger(t *testing.T) {
	storesAndLoads(t, true, map[int64]bool{0: false, 1: true})
	storesAndLoads(t, 7, map[int64]int8{math.MinInt8: math.MinInt8, math.MaxInt8: math.MaxInt8})
	storesAndLoads(t, 7, map[int64]int16{math.MinInt16: math.MinInt16, math.MaxInt16: math.MaxInt16})
	storesAndLoads(t, 7, map[int64]int32{math.MinInt32: math.MinInt32, math.MaxInt32: math.MaxInt32})
	storesAndLoads(t, 7, map[int64]int64{math.MinInt64: math.MinInt64, math.MaxInt64: math.MaxInt64})
	storesAndLoads(t, 7, map[int64]int{math.MinInt: math.MinInt, math.MaxInt: math.MaxInt})
	storesAndLoads(t, 7, map[int64]uint8{0: 0, math.MaxUint8: math.MaxUint8})
	storesAndLoads(t, 7, map[int64]uint16{0: 0, math.MaxUint16: math.MaxUint16})
	storesAndLoads(t, 7, map[int64]uint32{0: 0, math.MaxUint32: math.MaxUint32})
	storesAndLoads(t, 7, map[int64]uint64{0: 0, -1: math.MaxUint64})
}

func TestAddressStoresOnlyValidBooleans(t *testing.T) {
	var b bool
	AddressOf(&b).Store(Bool, 256)
	if got := AddressOf(&b).Bytes(1)[0]; got != 1 {
		t.Errorf("256 is stored as the byte %d", got)
	}
}

func TestOtherTypesAreNoIntegers(t *testing.T) {
	for _, value := range []any{"", float32(0), uintptr(0), [1]int8{}, new(int)} {
		if got := IntegerOf(reflect.TypeOf(value)); got != 0 {
			t.Errorf("a %T is the integer %d", value, got)
		}
	}
}

func TestAddressReachesAnUnexportedSliceAndItsElements(t *testing.T) {
	var v struct {
		_    int64
		list []int16
	}
	field := reflect.TypeOf(v).Field(1)
	at := AddressOf(&v).Add(field.Offset)
	at.Value(field.Type).Set(reflect.ValueOf(make([]int16, 2, 9)))
	first, length := at.Slice()
	*As[int16](first.Add(2)) = 5
	if length != 2 || v.list[1] != 5 {
		t.Errorf("the length is %d and the slice %v", length, v.list)
	}
}
