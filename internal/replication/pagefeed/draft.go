package pagefeed

import (
	"sort"

	"github.com/isotick/isotick/internal/replication/delta"
)

const (
	// longestValues is the most bits of values in a run. Short runs let a packet be filled, and fit in the smallest round.
	longestValues = 128
	// shortestRepeat is the fewest bits that equal units must save, to be a run of their own.
	shortestRepeat = 32
	// unitsPerStep is how many units are read in about the time of one change in the journal.
	unitsPerStep = 8
	// mostDrafts is how many drafts are kept.
	mostDrafts = 16
)

// draft is the runs of the units that changed between two versions, in some neighbouring blocks. Clients that are served on one
// tick are mostly owed the same, so each copies as much of a draft as it has room for. A draft grows as it is needed.
type draft struct {
	field       *field
	since, upto int64
	// It covers the blocks from firstBlock up to endBlock.
	firstBlock, endBlock int

	bits delta.Writer
	runs []run
	// lastEnd is the unit after the last run that has bits.
	lastEnd int
}

// run is one run in a draft. A run with no units stands for a block that was searched in vain.
type run struct {
	first, end int // in units
	// Its bits, without how many units it skips, lie from valuesAt up to endsAt.
	valuesAt, endsAt int
	// steps is the work that its block took, if it is the block's last.
	steps int
}

// drafts holds the drafts of the present version.
type drafts struct {
	kept [mostDrafts]draft
	made int
}

func (d *drafts) reset() { d.made = 0 }

// find returns a draft that covers the start of a debt, or that ends just there.
func (d *drafts) find(f *field, debt *Debt) *draft {
	block := debt.from / blockUnits
	for i := range min(d.made, mostDrafts) {
		kept := &d.kept[i]
		sameChanges := kept.field == f && kept.since == debt.since && kept.upto == debt.upto
		if sameChanges && kept.firstBlock <= block && block <= kept.endBlock {
			return kept
		}
	}
	made := &d.kept[d.made%mostDrafts]
	d.made++
	made.bits.Reset()
	*made = draft{field: f, since: debt.since, upto: debt.upto, firstBlock: block, endBlock: block, bits: made.bits, runs: made.runs[:0]}
	return made
}

// write writes the runs from one unit up to another, as far as they fit in so many bits and steps. It returns the unit that it
// has reached, and the steps that the runs stand for, whether or not this call has had to take them.
func (d *draft) write(w *delta.Writer, from, end, room, mostSteps int) (reached, steps int) {
	var first, last run // of those that have units
	reached = from
	for i := d.indexOf(from, end); steps < mostSteps; i++ {
		if i == len(d.runs) {
			d.extend(end)
		}
		if i == len(d.runs) || d.runs[i].first >= end {
			reached = end
			break
		}
		r := d.runs[i]
		if r.first < r.end {
			if first.end == 0 {
				first = r
			}
			if size := 1 + delta.WideSize(uint64(first.first)) + r.endsAt - first.valuesAt; size > room {
				break
			}
			last = r
		}
		reached, steps = min(r.end, end), steps+r.steps
	}
	if last.end > 0 {
		w.BeginRun(first.first)
		w.Copy(&d.bits, first.valuesAt, last.endsAt)
	}
	return reached, steps
}

// indexOf returns the index of the first run that ends after a unit, which may be the next that extend adds.
func (d *draft) indexOf(from, end int) int {
	if d.endBlock == from/blockUnits {
		d.extend(end)
	}
	return sort.Search(len(d.runs), func(i int) bool { return d.runs[i].end > from })
}

// extend adds the runs of the next few blocks that have changed, if there are any before a unit.
func (d *draft) extend(end int) {
	f, endBlock := d.field, (end+blockUnits-1)/blockUnits
	var found [fetchedBlocks]int
	blocks := found[:0]
	for len(blocks) < len(found) && d.endBlock < endBlock {
		block := f.nextChanged(d.endBlock, endBlock, d.since)
		if block < endBlock {
			blocks = append(blocks, block)
		}
		d.endBlock = min(block+1, endBlock)
	}
	f.fetch(blocks)
	for _, block := range blocks {
		d.addBlock(block)
	}
}

func (d *draft) addBlock(block int) {
	f := d.field
	changed, steps := f.journal.between(f.blocks[block], d.since, d.upto)
	start, runsBefore := block*blockUnits, len(d.runs)
	inBlock := min(f.units()-start, blockUnits)
	values := &f.values
	for first, end := changed.runAfter(0); first < min(end, inBlock); first, end = changed.runAfter(end) {
		span := values[first:min(end, inBlock)]
		f.Read(&f.held, start+first, span)
		d.addSpan(start+first, span)
		steps += 1 + len(span)/unitsPerStep
	}
	if len(d.runs) == runsBefore {
		d.runs = append(d.runs, run{first: start + inBlock, end: start + inBlock})
	}
	d.runs[len(d.runs)-1].steps = steps
}

// addSpan cuts neighbouring units into runs.
func (d *draft) addSpan(first int, values []uint64) {
	for len(values) > 0 {
		count := d.repeats(first, values)
		equal := count > 0
		if !equal {
			count = d.varied(first, values)
		}
		d.bits.BeginRun(first - d.lastEnd)
		valuesAt := d.bits.Len()
		d.bits.Run(d.field.Paged, first, values[:count], equal)
		d.lastEnd = first + count
		d.runs = append(d.runs, run{first: first, end: d.lastEnd, valuesAt: valuesAt, endsAt: d.bits.Len()})
		first, values = d.lastEnd, values[count:]
	}
}

// repeats returns how many of the first values are equal, or 0 if they are too few for a run.
func (d *draft) repeats(first int, values []uint64) int {
	count := 1
	for count < len(values) && values[count] == values[0] {
		count++
	}
	if (count-1)*int(d.field.Bits(first)) < shortestRepeat {
		return 0
	}
	return count
}

// varied returns how many of the first values go in a run that spells each out.
func (d *draft) varied(first int, values []uint64) int {
	count, bits := 1, d.field.Bits(first)
	for ; count < len(values); count++ {
		bits += d.field.Bits(first + count)
		if bits > longestValues || d.repeats(first+count, values[count:]) > 0 {
			break
		}
	}
	return count
}
