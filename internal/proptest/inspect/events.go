package inspect

import (
	"math"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/sim/events"
)

// Emitted is a hash of the events of one type, in order.
type Emitted struct {
	Type reflect.Type
	Sum  uint64
}

// Events appends a hash for each type of event that the last step emitted. The journal must not have been read since.
func Events(list []Emitted, j *events.Journal) []Emitted {
	for typ := range j.Types() {
		var e Emitted
		for i := 0; j.Unread(typ, i) != nil; i++ {
			v := reflect.ValueOf(j.Unread(typ, i)).Elem()
			e = Emitted{v.Type(), sum(hashchain.Link(e.Sum, 1), v)}
		}
		if e.Type != nil {
			list = append(list, e)
		}
	}
	return list
}

// sum leaves out pointers and channels, whose addresses differ between runs of a correct game.
func sum(h uint64, v reflect.Value) uint64 {
	switch kind := v.Kind(); {
	case v.CanInt():
		return hashchain.Link(h, uint64(v.Int()))
	case v.CanUint():
		return hashchain.Link(h, v.Uint())
	case v.CanFloat():
		return hashchain.Link(h, math.Float64bits(v.Float()))
	case kind == reflect.String:
		return hashchain.Link(h, xxhash.Sum64String(v.String()))
	case kind == reflect.Bool && v.Bool():
		return hashchain.Link(h, 1)
	case kind == reflect.Interface && !v.IsNil():
		return sum(h, v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			h = sum(h, v.Field(i))
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			h = sum(h, v.Index(i))
		}
	}
	return hashchain.Link(h, 0)
}
