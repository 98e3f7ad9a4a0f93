package plan

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/isotick/isotick/internal/schema/shape"
)

const (
	pageBits   = 10 // of shape.PageSize
	fanOutBits = 4
	fanOut     = shape.FanOut
)

// pageGroup is fanOut neighbouring pages. Tables share a group, and groups share a page, and each is reused once the last
// that held it lets go. One that was held by a value which the game simply dropped is left to the garbage collector.
type pageGroup struct {
	memory [fanOut]unsafe.Pointer // nil past the last page
	// The counts lie apart from the pages, so that copying a group touches a few cache lines and not one in each page.
	pageHolders [fanOut]*atomic.Int32
	sums        [fanOut]uint64
	holders     atomic.Int32
}

type sparePage struct {
	memory  unsafe.Pointer
	holders *atomic.Int32
}

// pagePool has the spare pages and groups of a value and its copies, which may be on several goroutines.
type pagePool struct {
	mu     sync.Mutex
	pages  spares[sparePage]
	groups spares[*pageGroup]
	seals  int // since the last trim
}

// trimEvery is how many seals pass before the spares that none of them has needed are freed.
const trimEvery = 1024

// newPage returns a page with one holder. Its contents are stale.
func (p *pagePool) newPage(bytes int) sparePage {
	p.mu.Lock()
	page, ok := p.pages.pop()
	p.mu.Unlock()
	if !ok {
		words := make([]uint64, (bytes+7)/8)
		page = sparePage{unsafe.Pointer(&words[0]), new(atomic.Int32)}
	}
	page.holders.Store(1)
	return page
}

// newGroup returns a group with one holder and no pages.
func (p *pagePool) newGroup() *pageGroup {
	p.mu.Lock()
	g, ok := p.groups.pop()
	p.mu.Unlock()
	if !ok {
		g = new(pageGroup)
	}
	g.holders.Store(1)
	return g
}

// copyGroup returns a group with one holder that shares the pages of another.
func (p *pagePool) copyGroup(from *pageGroup) *pageGroup {
	g := p.newGroup()
	g.memory, g.pageHolders, g.sums = from.memory, from.pageHolders, from.sums
	for _, holders := range &g.pageHolders {
		if holders != nil {
			holders.Add(1)
		}
	}
	return g
}

// dropGroup lets go of a group.
func (p *pagePool) dropGroup(g *pageGroup) {
	if g.holders.Add(-1) > 0 {
		return
	}
	for slot, holders := range &g.pageHolders {
		if holders != nil && holders.Add(-1) == 0 {
			p.keepPage(g, slot)
		}
	}
	clear(g.memory[:])
	clear(g.pageHolders[:])
	p.mu.Lock()
	p.groups.push(g)
	p.mu.Unlock()
}

// setPage replaces a page of a group that has one holder. The zero page leaves the slot empty.
func (p *pagePool) setPage(g *pageGroup, slot int, page sparePage) {
	if holders := g.pageHolders[slot]; holders != nil && holders.Add(-1) == 0 {
		p.keepPage(g, slot)
	}
	g.memory[slot], g.pageHolders[slot] = page.memory, page.holders
}

func (p *pagePool) keepPage(g *pageGroup, slot int) {
	p.mu.Lock()
	p.pages.push(sparePage{g.memory[slot], g.pageHolders[slot]})
	p.mu.Unlock()
}

// countSeal now and then frees spares, so that one tick which rewrote everything does not hold memory for good.
func (p *pagePool) countSeal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seals++
	if p.seals >= trimEvery {
		p.seals = 0
		p.pages.trim()
		p.groups.trim()
	}
}

// spares is a stack, so that the item reused is the likeliest to be in cache.
type spares[T any] struct {
	items []T
	idle  int // how many have not been taken since the last trim
}

// keptIdle is how many spares a trim leaves, so that a busier tick than usual allocates nothing.
const keptIdle = 256

func (s *spares[T]) push(item T) { s.items = append(s.items, item) }

func (s *spares[T]) pop() (item T, ok bool) {
	last := len(s.items) - 1
	if last < 0 {
		return item, false
	}
	item = s.items[last]
	clear(s.items[last:])
	s.items = s.items[:last]
	s.idle = min(s.idle, last)
	return item, true
}

func (s *spares[T]) trim() {
	if excess := s.idle - keptIdle; excess > 0 {
		kept := copy(s.items, s.items[excess:])
		clear(s.items[kept:])
		s.items = s.items[:kept]
	}
	s.idle = len(s.items)
}
