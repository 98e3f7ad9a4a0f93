package schema

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The limits on a value. Going past one is an error in data that is decoded, and a panic in a value that is copied,
// hashed or encoded.
const (
	MaxSize   = 256 << 20   // bytes in an encoding
	MaxMemory = 4 * MaxSize // bytes behind all of a value's slices, maps and pointers
	MaxDepth  = 10_000      // slices, maps and pointers inside one another
)

// Type is the plan for values of T. Several goroutines may use it at once, each with a destination of its own.
type Type[T any] struct {
	root        *node
	name        string
	description *Description
	selfSaving  bool
	constPath   string
	ledgers     ledgers
}

type compiled[T any] struct {
	plan *Type[T]
	err  error
}

var cache sync.Map // reflect.Type of T to compiled[T]

// For returns the plan for T, or an error that names the part of T that cannot be saved, and the remedy.
func For[T any]() (*Type[T], error) {
	typ := reflect.TypeFor[T]()
	entry, ok := cache.Load(typ)
	if !ok {
		plan, err := newType[T](typ)
		entry, _ = cache.LoadOrStore(typ, compiled[T]{plan, err})
	}
	c := entry.(compiled[T])
	return c.plan, c.err
}

func newType[T any](typ reflect.Type) (*Type[T], error) {
	t := &Type[T]{name: rootName(typ)}
	nodes, err := compile(typ, t.name)
	if err != nil {
		return nil, err
	}
	t.root = nodes[0]
	for _, n := range nodes {
		t.selfSaving = t.selfSaving || n.kind == Opaque
		for _, f := range n.fields {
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

// ConstPath returns the path of one of T's const fields, or "" if it has none.
func (t *Type[T]) ConstPath() string { return t.constPath }

// Description returns the shape of the encoding.
func (t *Type[T]) Description() *Description { return t.description }

// ZeroScratch sets every scratch field of v to its zero value.
func (t *Type[T]) ZeroScratch(v *T) {
	t.root.eachTagged(unsafe.Pointer(v), scratchField, reflect.Value.SetZero)
}

// Even an empty map takes memory, and its first entry brings room for a whole group.
const (
	mapOverhead = 48
	mapGroup    = 8
)

// usage measures one value against the limits.
type usage struct {
	depth  int
	memory int64
}

// enter accounts for going through a slice, map or pointer to count elements, and names any limit that this passes.
func (u *usage) enter(n *node, count int) error {
	u.depth++
	u.memory += int64(count) * int64(n.stride)
	if n.kind == Map {
		u.memory += mapOverhead + int64(min(count, 1))*mapGroup*int64(n.stride)
	}
	switch {
	case u.depth > MaxDepth:
		return errDeep
	case u.memory > MaxMemory:
		return errMemory
	}
	return nil
}

// mustEnter is enter for a value that the game made, where there is no error to return.
func (u *usage) mustEnter(n *node, count int) {
	if err := u.enter(n, count); err != nil {
		panic(fmt.Errorf("%s %w; if it is a cycle, store an index instead, or give the type AppendState and LoadState",
			n.path, err))
	}
}

func (u *usage) leave() { u.depth-- }

var (
	errDeep   = fmt.Errorf("is nested more than %d deep", MaxDepth)
	errMemory = fmt.Errorf("takes the value past %d MiB of memory", MaxMemory>>20)
	errLarge  = fmt.Errorf("takes more than the limit of %d MiB when encoded", MaxSize>>20)
)

// pool is a sync.Pool that keeps one item through collections, so that a lone game loop never allocates.
type pool[T any] struct {
	first atomic.Pointer[T]
	rest  sync.Pool
}

func (p *pool[T]) get() *T {
	if item := p.first.Swap(nil); item != nil {
		return item
	}
	if item, ok := p.rest.Get().(*T); ok {
		return item
	}
	return new(T)
}

func (p *pool[T]) put(item *T) {
	if !p.first.CompareAndSwap(nil, item) {
		p.rest.Put(item)
	}
}
