// Package deque is a growable ring whose vacated slots keep their contents, so that the buffers in them are reused.
package deque

// Deque is a queue with access by position. The zero value is empty.
type Deque[T any] struct {
	slots   []T // the length is zero or a power of two
	head, n int
}

// Len returns the number of elements.
func (d *Deque[T]) Len() int { return d.n }

// At returns element i, counted from the front. The pointer is valid until the next Push.
func (d *Deque[T]) At(i int) *T { return &d.slots[(d.head+i)&(len(d.slots)-1)] }

// Back returns the last element.
func (d *Deque[T]) Back() *T { return d.At(d.n - 1) }

// Push adds an element at the back and returns it. It holds whatever its slot held before.
func (d *Deque[T]) Push() *T {
	if d.n == len(d.slots) {
		d.grow()
	}
	d.n++
	return d.At(d.n - 1)
}

func (d *Deque[T]) grow() {
	slots := make([]T, max(4, 2*len(d.slots)))
	copy(slots[copy(slots, d.slots[d.head:]):], d.slots[:d.head])
	d.slots, d.head = slots, 0
}

// DropFront removes the first n elements.
func (d *Deque[T]) DropFront(n int) {
	d.head = (d.head + n) & (len(d.slots) - 1)
	d.n -= n
}

// Truncate keeps the first n elements.
func (d *Deque[T]) Truncate(n int) { d.n = n }
