package schema

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// Type is the plan for values of T. Several goroutines may use it at once, each with a destination of its own.
type Type[T any] struct{ plan }

// plan is a Type without its type parameter. Generic code is compiled in the game's package, where little is inlined.
type plan struct {
	root        *node
	name        string
	description *Description
	selfSaving  bool
	scratch     bool
	constPath   string
	shortcuts   shortcuts
	ledgers     ledgers
}

type compiled[T any] struct {
	typ *Type[T]
	err error
}

var cache sync.Map // reflect.Type of T to compiled[T]

// For returns the plan for T, or an error that names the part of T that cannot be saved, and the remedy.
func For[T any]() (*Type[T], error) {
	typ := reflect.TypeFor[T]()
	entry, ok := cache.Load(typ)
	if !ok {
		t, err := newType[T](typ)
		entry, _ = cache.LoadOrStore(typ, compiled[T]{t, err})
	}
	c := entry.(compiled[T])
	return c.typ, c.err
}

func newType[T any](typ reflect.Type) (*Type[T], error) {
	t := &Type[T]{plan{name: rootName(typ)}}
	nodes, err := compile(typ, t.name)
	if err != nil {
		return nil, err
	}
	t.root, t.shortcuts = nodes[0], planShortcuts(nodes[0])
	for _, n := range nodes {
		t.selfSaving = t.selfSaving || n.kind == Opaque
		for _, f := range n.fields {
			t.scratch = t.scratch || f.role == scratchField
			if f.role == constField && t.constPath == "" {
				t.constPath = n.path + "." + f.name
			}
		}
	}
	if t.description, err = describe(nodes); err != nil {
		return nil, fmt.Errorf("%s cannot be saved: %w", t.name, err)
	}
	return t, nil
}

// FixedSize returns the length of the encoding, if every value has the same.
func (t *Type[T]) FixedSize() (n int, ok bool) {
	if !t.root.fixed {
		return 0, false
	}
	return t.root.least, true
}

// Free reports whether any bytes of the fixed size are an encoding.
func (t *Type[T]) Free() bool { return t.root.fixed && !t.root.checked }

// Plain reports whether an assignment does all that Copy does.
func (t *Type[T]) Plain() bool { return t.root.plain }

// SelfSaving reports whether T holds a type with AppendState and LoadState anywhere.
func (t *Type[T]) SelfSaving() bool { return t.selfSaving }

// HasScratch reports whether T has a scratch field outside its self-saving values.
func (t *Type[T]) HasScratch() bool { return t.scratch }

// ConstPath returns the path of one of T's const fields, or "" if it has none.
func (t *Type[T]) ConstPath() string { return t.constPath }

// Description returns the shape of the encoding.
func (t *Type[T]) Description() *Description { return t.description }

// ZeroScratch sets every scratch field of v to its zero value.
func (t *Type[T]) ZeroScratch(v *T) {
	t.root.eachTagged(unsafe.Pointer(v), scratchField, reflect.Value.SetZero)
}
