package kernel

import (
	"reflect"

	"github.com/isotick/isotick/internal/schema/plan"
)

// Paged is an array whose snapshot, restore and hash cost what has changed, and not what it holds. It is for a large map or
// grid of which a tick writes a small part. The zero value is empty.
//
// The elements lie in pages of about 1 KiB, which snapshots share until one is edited. T may hold booleans, integers, arrays
// and structs. A Paged is a field of the state, or lies in a struct or an array there. [New] refuses any other T or place.
//
// A Paged must not be assigned, which go vet reports. Use [Paged.CopyFrom] and [Paged.Swap].
type Paged[T any] struct {
	// Package plan knows the type by these three fields.
	_     noCopy
	_     [0]*T
	pages plan.Pages
}

// noCopy makes go vet report a copy of the struct that holds it, and the compiler refuse a comparison. Go vet looks for
// the two methods only on a struct.
type noCopy struct{ _ [0]func() }

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// Len returns the number of elements.
func (p *Paged[T]) Len() int { return lengthOf(&p.pages) }

// Resize sets the number of elements. New ones are zero. It panics if n is negative, or the elements would take more than
// [MaxStateSize].
func (p *Paged[T]) Resize(n int) { p.pages.Resize(reflect.TypeFor[T](), n) }

// At returns element i. Like a slice, it panics if there is none.
func (p *Paged[T]) At(i int) T { return *plan.Element[T](&p.pages, i) }

// Peek is At for a large T. The result is read only, and shows the element until p is next changed.
func (p *Paged[T]) Peek(i int) *T { return plan.Element[T](&p.pages, i) }

// Edit returns element i, to be changed. The first Edit of a page in each tick copies and hashes that page, so read with At.
//
// The pointer is good until the next [Frame.Mark], until p is resized or overwritten, or until the game's callback returns.
// Outside a callback it is good until the next call on the [Sim] or its [Ring]. Hashes and snapshots would miss a later write.
// Package simtest and a session's Audit report one.
func (p *Paged[T]) Edit(i int) *T { return plan.As[T](p.pages.Edit(i)) }

// CopyFrom makes p equal to src. The two share their pages, so it costs what differs between them.
func (p *Paged[T]) CopyFrom(src *Paged[T]) { p.pages.CopyFrom(&src.pages) }

// Swap exchanges the elements of p and other, at a cost that does not depend on their number.
func (p *Paged[T]) Swap(other *Paged[T]) { p.pages.Swap(&other.pages) }

// lengthOf exists for the same reason as controlOf.
func lengthOf(p *plan.Pages) int { return p.Len() }
