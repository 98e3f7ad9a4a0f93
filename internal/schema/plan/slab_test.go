package plan

import (
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// column copies to one destination, whose rows are slices.
type column struct {
	plan      *Plan[[][]int32]
	rows, src [][]int32
	allocator *allocator
}

func rowsOf(count, length int) [][]int32 {
	rows := make([][]int32, count)
	for i := range rows {
		rows[i] = make([]int32, length)
		for j := range length {
			rows[i][j] = int32(100*i + j)
		}
	}
	return rows
}

func columnOf(t *testing.T, src [][]int32) *column {
	t.Helper()
	c := &column{plan: planOf[[][]int32](t)}
	c.copy(src)
	return c
}

func (c *column) copy(src [][]int32) {
	c.src = src
	c.allocator = c.plan.copyRoot(c.allocator, unsafe.Pointer(&c.rows), unsafe.Pointer(&c.src))
}

// settle copies src until the slab has been fitted to it.
func (c *column) settle(src [][]int32) {
	for range surveyPasses {
		c.copy(src)
	}
}

func (c *column) slab() *slab {
	return &c.allocator.arrays[arrayID{uintptr(unsafe.Pointer(&c.rows[0])), c.plan.root.elem}].slabs[0]
}

func (c *column) wantInSlots(t *testing.T, want int) {
	t.Helper()
	s, got := c.slab(), 0
	for row := range min(len(c.rows), len(s.lent)) {
		if unsafe.Pointer(unsafe.SliceData(c.rows[row])) == s.slot(row) {
			got++
		}
	}
	if got != want {
		t.Errorf("%d rows are in their slots, want %d", got, want)
	}
}

func TestASlabTakesNoMoreMemoryThanItSaves(t *testing.T) {
	const rows = 1000
	oneAmong := func(others [][]int32) [][]int32 { return append(others, make([]int32, maxSlot/4)) }
	for name, test := range map[string]struct {
		src      [][]int32
		slotSize uintptr
	}{
		"one among nil":   {oneAmong(make([][]int32, rows)), 0},
		"one among empty": {oneAmong(rowsOf(rows, 0)), 0},
		"one among short": {oneAmong(rowsOf(rows, 8)), 32},
		"all longer":      {rowsOf(rows, 9), 64},
		"all longest":     {rowsOf(rows, maxSlot/4), maxSlot},
		"all too long":    {rowsOf(rows, maxSlot/4+1), 0},
	} {
		if got := columnOf(t, test.src).slab().slotSize; got != test.slotSize {
			t.Errorf("%s: a slot has %d bytes, want %d", name, got, test.slotSize)
		}
	}
}

func TestASlabHasALimit(t *testing.T) {
	row := make([]int32, maxSlot/4)
	// With no distance between the rows, one header stands for all.
	rows := batch{unsafe.Pointer(&row), unsafe.Pointer(&row), 0, maxSlab/maxSlot + 1}
	if got := bestCapacity(planOf[[]int32](t).root, rows); got != 0 {
		t.Errorf("a slot has %d elements, want no slab", got)
	}
}

func TestRowsReturnToTheirSlots(t *testing.T) {
	const rows = 2 * minRows
	full := rowsOf(rows, 3)
	for name, between := range map[string][][]int32{
		"nil rows": make([][]int32, rows), "fewer rows": full[:minRows/2], "no rows": nil, "longer rows": rowsOf(rows, 20),
	} {
		t.Run(name, func(t *testing.T) {
			c := columnOf(t, full)
			c.settle(between)
			c.copy(full)
			c.wantInSlots(t, rows)
		})
	}
}

func TestASlabGrowsWithItsArray(t *testing.T) {
	src := rowsOf(4*minRows, 3)
	c := columnOf(t, slices.Concat(src[:minRows], make([][]int32, 100*minRows)))
	c.settle(src[:2*minRows])
	c.copy(src[:3*minRows])
	c.wantInSlots(t, 3*minRows)
	before := c.slab().at
	c.copy(src[:3*minRows+1])
	if c.slab().at != before {
		t.Error("one more row took a new slab")
	}
	c.copy(slices.Concat(src, make([][]int32, 100*minRows-len(src))))
	if rows := len(c.slab().lent); rows != 0 {
		t.Errorf("an array that is now mostly nil has %d slots", rows)
	}
}

func TestASlotThatLeftItsRowIsNeverWritten(t *testing.T) {
	for name, cut := range map[string]func(slot []int32) (kept, taken []int32){
		"whole": func(slot []int32) (kept, taken []int32) { return nil, slot },
		"tail":  func(slot []int32) (kept, taken []int32) { return slot[:1:1], slot[1:] },
	} {
		for _, between := range [][][]int32{rowsOf(minRows, 2), make([][]int32, minRows), nil} {
			c := columnOf(t, rowsOf(minRows, 3))
			var taken []int32
			c.rows[1], taken = cut(c.rows[1])
			want := slices.Clone(taken)
			c.copy(between)
			c.copy(slices.Repeat([][]int32{{7, 7, 7}}, minRows))
			if !slices.Equal(taken, want) {
				t.Errorf("%s: the slice that was taken is %v, want %v", name, taken, want)
			}
		}
	}
}

func TestASourceMayHoldAPartOfTheDestination(t *testing.T) {
	for name, test := range map[string]struct {
		prepare func(c *column)
		from    int
	}{
		"a slot":            {func(c *column) { c.copy(rowsOf(minRows, 6)) }, 0},
		"the end of a slot": {func(c *column) { c.copy(rowsOf(minRows, 6)) }, 1},
		"a block": {func(c *column) {
			c.copy(make([][]int32, minRows))
			for range surveyPasses - 1 { // so that the next copy makes a slab
				c.copy(rowsOf(minRows, 6))
			}
		}, 0},
	} {
		c := &column{plan: planOf[[][]int32](t)}
		test.prepare(c)
		var shallow [][]int32
		for _, row := range c.rows {
			shallow = append(shallow, row[test.from:])
		}
		want := cloneOf(shallow)
		c.copy(shallow)
		if !reflect.DeepEqual(c.rows, want) {
			t.Errorf("%s: the copy is %v, want %v", name, c.rows, want)
		}
		for range 2 { // the second time, only free blocks are left to use
			clear(c.rows)
			c.copy(slices.Repeat([][]int32{{7, 7, 7}}, minRows))
		}
		if !reflect.DeepEqual(shallow, want) {
			t.Errorf("%s: the source has become %v, want %v", name, shallow, want)
		}
	}
}

func TestASliceThatOutgrewItsSlotKeepsItsCapacity(t *testing.T) {
	src := rowsOf(minRows, 3)
	c := columnOf(t, src)
	c.rows[0] = append(c.rows[0], make([]int32, 100)...)
	c.copy(src)
	c.copy(src)
	if cap(c.rows[0]) < 100 {
		t.Errorf("the capacity is %d, want at least 100", cap(c.rows[0]))
	}
}

func TestARowReturnsToItsSlotAfterALongSource(t *testing.T) {
	src := rowsOf(minRows, 3)
	oneLong := slices.Concat(rowsOf(1, 100), src[1:])
	c := columnOf(t, oneLong)
	testkit.NoAllocs(t, func() {
		c.copy(oneLong)
		c.copy(src)
	})
	c.wantInSlots(t, minRows)
}

func TestSlabsOfDroppedArraysAreForgotten(t *testing.T) {
	src := rowsOf(20*minRows, 64)
	c := columnOf(t, src)
	most := 0
	for range 20 {
		c.rows = c.rows[1:]
		c.copy(src)
		most = max(most, len(c.allocator.arrays))
	}
	// A sweep waits until twice the live memory has been allocated.
	if most != 3 {
		t.Errorf("the slabs of %d arrays were kept, want 3", most)
	}
	c.wantInSlots(t, len(src))
}

func TestSteadyGamesWithSlabsStopAllocating(t *testing.T) {
	src := rowsOf(20*minRows, 5)
	shorter, longer := rowsOf(len(src), 1), rowsOf(len(src), 20)
	data := planOf[[][]int32](t).Append(nil, &src)
	for name, step := range map[string]func(c *column){
		"reverse": func(c *column) { slices.Reverse(c.rows) },
		"shrink":  func(c *column) { c.copy(src[:minRows-1]) },
		"decode":  func(c *column) { _ = c.plan.DecodeInto(data, &c.rows) },
		"shorten": func(c *column) {
			c.settle(shorter)
			c.settle(longer)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := columnOf(t, src)
			run := func() {
				step(c)
				c.copy(src)
			}
			for range 5 {
				run()
			}
			testkit.NoAllocs(t, run)
		})
	}
}
