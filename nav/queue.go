package nav

import "github.com/isotick/isotick/fixed"

// queue is a binary heap. It is saved in the state, so it is a plain slice, and its layout must never change.
type queue []entry

type entry struct {
	priority fixed.Q32
	item     int32
}

// before breaks a tie for the greater item. In a search that is the newer node, which tends to be nearer to the goal.
func (e entry) before(other entry) bool {
	return e.priority < other.priority || e.priority == other.priority && e.item > other.item
}

func (q *queue) push(e entry) {
	*q = append(*q, e)
	q.rise(len(*q)-1, e)
}

// pop moves the hole at the top down to a leaf and lets the last entry rise from there, which saves half of the comparisons.
func (q *queue) pop() entry {
	heap := *q
	top, last := heap[0], heap[len(heap)-1]
	heap = heap[:len(heap)-1]
	*q = heap
	if len(heap) == 0 {
		return top
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		heap[hole] = heap[child]
		hole = child
	}
	heap.rise(hole, last)
	return top
}

func (q *queue) rise(hole int, e entry) {
	heap := *q
	for hole > 0 && e.before(heap[(hole-1)/2]) {
		heap[hole] = heap[(hole-1)/2]
		hole = (hole - 1) / 2
	}
	heap[hole] = e
}

// within reports whether every item is an index into n elements.
func (q *queue) within(n int) bool {
	for _, e := range *q {
		if e.item < 0 || int(e.item) >= n {
			return false
		}
	}
	return true
}
