package schema

import (
	"reflect"
	"sync"

	"github.com/isotick/isotick/internal/schema/plan"
)

// Type is the plan for values of T, with the description of their encoding. Several goroutines may use it at once, each
// with a destination of its own.
type Type[T any] struct {
	plan.Plan[T]
	description Description
}

// Place is a value that is copied to again and again.
type Place = plan.Place

// Frozen is an encoding that is read in pieces.
type Frozen = plan.Frozen

// Filling is a decoding that is done in pieces.
type Filling = plan.Filling

// StaleWrite is a write to a kernel.Paged that its hash has missed.
type StaleWrite = plan.StaleWrite

// Once is where the once values of an input type lie.
type Once[T any] = plan.Once[T]

// Lags is where the fields of type kernel.Lag lie in an input type.
type Lags[T any] = plan.Lags[T]

// Marker is what kernel.SavedAs is made of.
type Marker[P any] = plan.Marker[P]

// Breach is the error for an ExportState or ImportState that breaks its rules.
type Breach = plan.Breach

// SavesItself reports whether typ has AppendState or a kernel.SavedAs field.
func SavesItself(typ reflect.Type) bool { return plan.SavesItself(typ) }

// ConstCopy finds and undoes writes to const data.
type ConstCopy = plan.ConstCopy

// ConstWrite is one place where const data has changed.
type ConstWrite = plan.ConstWrite

type compiled[T any] struct {
	typ *Type[T]
	err error
}

var cache sync.Map // reflect.Type of T to compiled[T]

// For returns the plan for T, or an error that names the part of T that cannot be saved, and the remedy. Every call
// returns the same plan, so all callers share its record of which memory may be reused.
func For[T any]() (*Type[T], error) {
	key := reflect.TypeFor[T]()
	entry, ok := cache.Load(key)
	if !ok {
		entry, _ = cache.LoadOrStore(key, compile[T]())
	}
	c := entry.(compiled[T])
	return c.typ, c.err
}

func compile[T any]() compiled[T] {
	p, graph, err := plan.Compile[T]()
	if err != nil {
		return compiled[T]{err: err}
	}
	return compiled[T]{typ: &Type[T]{p, Description{graph}}}
}

// Description returns the description of the encoding.
func (t *Type[T]) Description() *Description { return &t.description }
