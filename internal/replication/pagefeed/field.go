package pagefeed

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// field is one Paged of the state.
type field struct {
	*layout.Paged
	unitBytes int
	journal   *journal
	// held is the contents at the last refresh. It shares its pages with live until the game edits them.
	live *plan.Pages
	held plan.Pages
	// most is the most units that a client may have been sent.
	most int

	// These are the versions of the newest change: to the field, in each block and in each group.
	version        int64
	blocks, groups []int64
	chunks         []chunk

	// noted holds the changes of the present refresh to one block, which are not yet in the journal.
	noted      mask
	notedBlock int

	// Scratch.
	values  [blockUnits]uint64
	fetched int64 // keeps the reads of fetch from being optimised away
}

func (f *field) units() int { return f.Units(f.held.Len()) }

// begin takes the contents as they are, when no client has any.
func (f *field) begin() {
	f.most = 0
	f.makeRoom()
	f.hold()
}

// refresh lists what has changed since the last refresh.
func (f *field) refresh() {
	f.makeRoom()
	if sharesAll := f.held.Compare(f.live, f.compare); sharesAll {
		return
	}
	f.noteGrowth()
	f.flush()
	if f.live.Len() != f.held.Len() {
		f.version = f.journal.add(0, 0, 0)
	}
	f.hold()
}

func (f *field) hold() {
	f.held.CopyFrom(f.live)
	f.held.Seal()
	f.most = max(f.most, f.units())
}

// makeRoom gives every live unit a block and a group. Those stay when the Paged shrinks.
func (f *field) makeRoom() {
	groups := (f.Units(f.live.Len()) + groupUnits - 1) / groupUnits
	if missing := groups - len(f.groups); missing > 0 {
		f.groups = append(f.groups, make([]int64, missing)...)
		f.blocks = append(f.blocks, make([]int64, missing*groupBlocks)...)
	}
}

// comparedUnits is how many units are read at a time.
const comparedUnits = 64

// compare notes the units that differ in a range of elements.
func (f *field) compare(firstElement, endElement int) {
	var was, is [comparedUnits]uint64
	for first, end := f.Units(firstElement), f.Units(endElement); first < end; first += comparedUnits {
		count := min(end-first, comparedUnits)
		f.Read(&f.held, first, was[:count])
		f.Read(f.live, first, is[:count])
		for i := range count {
			if was[i] != is[i] {
				f.note(first + i)
			}
		}
	}
}

// noteGrowth notes the new units that a client may not have as they are. A client makes new units zero, but one that has
// missed a shrinking still has what they once held.
func (f *field) noteGrowth() {
	var values [comparedUnits]uint64
	for first, end := f.units(), f.Units(f.live.Len()); first < end; first += comparedUnits {
		count := min(end-first, comparedUnits)
		f.Read(f.live, first, values[:count])
		for i, value := range values[:count] {
			if value != 0 || first+i < f.most {
				f.note(first + i)
			}
		}
	}
}

// note takes the changed units in rising order.
func (f *field) note(unit int) {
	block, within := uint(unit)/blockUnits, uint(unit)%blockUnits
	if int(block) != f.notedBlock {
		f.flush()
		f.notedBlock = int(block)
	}
	f.noted[within/64] |= 1 << (within % 64)
}

func (f *field) flush() {
	if f.noted == (mask{}) {
		return
	}
	f.version = f.journal.addRuns(f.blocks[f.notedBlock], &f.noted)
	f.blocks[f.notedBlock] = f.version
	f.groups[f.notedBlock/groupBlocks] = f.version
	f.noted = mask{}
}

// fetchedBlocks is the most blocks that fetch takes.
const fetchedBlocks = 12

// fetch reads the newest change of some blocks, and its element. Those lie all over the memory. In loops that do nothing else
// the processor waits for many at once, and a draft then finds them in the cache.
func (f *field) fetch(blocks []int) {
	var units [fetchedBlocks]int
	var elements [fetchedBlocks]plan.Address
	for i, block := range blocks {
		units[i] = block*blockUnits + int(f.journal.changes[f.blocks[block]%journalSize].first)
	}
	perElement, last := f.Units(1), f.held.Len()-1
	for i := range blocks {
		elements[i], _ = f.held.Run(min(units[i]/perElement, last))
	}
	for _, element := range elements[:len(blocks)] {
		f.fetched ^= element.Load(plan.Uint8)
	}
}

// nextChanged returns the first block from one on that has changed after a version, or end if none before end has.
func (f *field) nextChanged(block, end int, since int64) int {
	for block < end {
		switch group := block / groupBlocks; {
		case f.groups[group] <= since:
			block = (group + 1) * groupBlocks
		case f.blocks[block] <= since:
			block++
		default:
			return block
		}
	}
	return end
}
