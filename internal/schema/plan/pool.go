package plan

import (
	"sync"
	"sync/atomic"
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
