// Package deque is a double-ended queue in a ring that grows.
//
// DropFront and Truncate leave the contents in the slots that they vacate, and Push hands those contents back, so that
// a caller can reuse the buffers in them. PopFront and PopBack clear the slot, for elements that change owner.
package deque

import "fmt"

// Deque is a queue with access by position. The zero value is empty. Like a slice, it panics on a position or a count
// that is out of range.
type Deque[T any] struct {
	slots   []T // the length is zero or a power of two
	head, n int
}

// rangeError is formatted only when it is printed, which keeps the methods that panic with it small enough to inline.
type rangeError struct{ value, length int }

func (e rangeError) Error() string {
	return fmt.Sprintf("deque: %d is out of range with length %d", e.value, e.length)
}

// Len returns the number of elements.
func (d *Deque[T]) Len() int { return d.n }

// At returns element i, counted from the front. The pointer is valid until the next Push or Insert.
func (d *Deque[T]) At(i int) *T {
	if uint(i) >= uint(d.n) {
		panic(rangeError{i, d.n})
	}
	return &d.slots[(d.head+i)&(len(d.slots)-1)]
}

// Back returns the last element.
func (d *Deque[T]) Back() *T { return d.At(d.n - 1) }

// Push adds an element at the back and returns it. The element holds whatever its slot held before.
func (d *Deque[T]) Push() *T {
	if d.n == len(d.slots) {
		d.grow()
	}
	d.n++
	return &d.slots[(d.head+d.n-1)&(len(d.slots)-1)]
}

func (d *Deque[T]) grow() {
	slots := make([]T, max(4, 2*len(d.slots)))
	copied := copy(slots, d.slots[d.head:])
	copy(slots[copied:], d.slots[:d.head])
	d.slots, d.head = slots, 0
}

// Insert puts value at position i. The elements from there on move back by one, so it is fastest near the back.
func (d *Deque[T]) Insert(i int, value T) {
	d.checkCount(i)
	d.Push()
	for j := d.n - 1; j > i; j-- {
		*d.At(j) = *d.At(j - 1)
	}
	*d.At(i) = value
}

// PopFront removes the first element and returns it.
func (d *Deque[T]) PopFront() T {
	value := take(d.At(0))
	d.DropFront(1)
	return value
}

// PopBack removes the last element and returns it.
func (d *Deque[T]) PopBack() T {
	value := take(d.Back())
	d.n--
	return value
}

// take clears a slot, so that the ring does not keep alive what the element points to.
func take[T any](slot *T) T {
	var zero T
	value := *slot
	*slot = zero
	return value
}

// DropFront removes the first n elements.
func (d *Deque[T]) DropFront(n int) {
	d.checkCount(n)
	d.head = (d.head + n) & (len(d.slots) - 1)
	d.n -= n
}

// Truncate keeps the first n elements.
func (d *Deque[T]) Truncate(n int) {
	d.checkCount(n)
	d.n = n
}

func (d *Deque[T]) checkCount(n int) {
	if n < 0 || n > d.n {
		panic(rangeError{n, d.n})
	}
}
