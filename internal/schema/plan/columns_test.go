package plan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

var flatTypes = []reflect.Type{
	reflect.TypeFor[uint8](), reflect.TypeFor[int16](), reflect.TypeFor[uint32](), reflect.TypeFor[int64](), reflect.TypeFor[int](),
	reflect.TypeFor[[3]uint8](), reflect.TypeFor[[17]uint64](), reflect.TypeFor[struct{}](), reflect.TypeFor[vec](), reflect.TypeFor[unit](),
}

// randomRow returns a struct that is mostly flat fields, strings and slices of flat elements.
func randomRow(r *rand.Rand) reflect.Type {
	fields := make([]reflect.StructField, 1+r.IntN(6))
	for i := range fields {
		typ := flatTypes[r.IntN(len(flatTypes))]
		switch r.IntN(16) {
		case 0, 1, 2, 3, 4, 5:
			typ = reflect.SliceOf(typ)
		case 6, 7:
			typ = reflect.TypeFor[string]()
		case 8:
			typ = []reflect.Type{reflect.PointerTo(typ), reflect.TypeFor[[]string](), reflect.TypeFor[[2][]int16]()}[r.IntN(3)]
		}
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: typ}
	}
	return reflect.StructOf(fields)
}

// randomLength is mostly short, and at times on either side of the longest count of one byte.
func randomLength(r *rand.Rand) int {
	if r.IntN(100) == 0 {
		return maxShortCount - 1 + r.IntN(4)
	}
	return r.IntN(10)
}

func fillAtRandom(r *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fillAtRandom(r, v.Field(i))
		}
	case reflect.Array:
		fillElements(r, v)
	case reflect.Slice:
		v.SetZero()
		if r.IntN(5) > 0 {
			length := randomLength(r)
			v.Set(reflect.MakeSlice(v.Type(), length, length+r.IntN(2)))
			fillElements(r, v)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillAtRandom(r, v.Elem())
	case reflect.String:
		v.SetString(strings.Repeat("abcdefg", 20)[r.IntN(7):][:randomLength(r)])
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Int, reflect.Int16, reflect.Int32, reflect.Int64:
		v.SetInt(int64(r.Uint64()))
	default:
		v.SetUint(r.Uint64())
	}
}

func fillElements(r *rand.Rand, list reflect.Value) {
	for i := range list.Len() {
		fillAtRandom(r, list.Index(i))
	}
}

// randomRows returns a pointer to a slice of rows.
func randomRows(r *rand.Rand, typ reflect.Type) reflect.Value {
	list := reflect.New(typ)
	count := minRows - 2 + r.IntN(gatherRows)
	list.Elem().Set(reflect.MakeSlice(typ, count, count))
	fillElements(r, list.Elem())
	return list
}

// fastAndGeneral returns two plans for typ. The second does everything row by row.
func fastAndGeneral(t *testing.T, typ reflect.Type) (fast, general untypedPlan) {
	t.Helper()
	stripped := testkit.Must(compileNodes(typ, "rows", false))
	for _, n := range stripped {
		n.columns, n.gathering = nil, nil
	}
	return newUntypedPlan("rows", testkit.Must(compileNodes(typ, "rows", false))), newUntypedPlan("rows", stripped)
}

func TestGatheringAgreesWithEncodingByRow(t *testing.T) {
	forSeeds(t, func(seed uint64) bool {
		r := rand.New(rand.NewPCG(seed, 3))
		typ := reflect.SliceOf(randomRow(r))
		fast, general := fastAndGeneral(t, typ)
		v := randomRows(r, typ).UnsafePointer()
		want := general.appendEncoded(nil, v)
		const spare = 8 << 10
		room := bytes.Repeat([]byte{0xAA}, len(want)+spare)
		sameBytes := bytes.Equal(fast.appendEncoded(room[:0], v), want) && bytes.Equal(fast.appendEncoded(nil, v), want)
		spareUntouched := bytes.Count(room[len(want):], []byte{0xAA}) == spare
		sum, _ := fast.root.hash("rows", v, false)
		_, size := fast.root.hash("rows", v, true)
		gathered, byRow := encoder{}, encoder{}
		gathered.encode(fast.root, v, 1)
		byRow.encode(general.root, v, 1)
		sameUsage := gathered.usage == byRow.usage
		return sameBytes && spareUntouched && sameUsage && sum == xxhash.Sum64(want) && size == len(want)
	})
}

// meddle does to some rows what a Step might. It returns rows that it has moved out of the list.
func meddle(r *rand.Rand, list, table reflect.Value) (taken reflect.Value) {
	taken = reflect.New(list.Type())
	row := func() reflect.Value { return list.Index(r.IntN(list.Len())) }
	leaver := row()
	taken.Elem().Set(reflect.Append(taken.Elem(), leaver))
	leaver.SetZero()
	for range r.IntN(6) {
		switch r.IntN(4) {
		case 0:
			row().Set(row())
		case 1:
			reflect.Swapper(list.Interface())(r.IntN(list.Len()), r.IntN(list.Len()))
		case 2:
			row().Set(table.Index(0))
		default:
			fillAtRandom(r, row())
		}
	}
	return taken
}

func TestCopyingByColumnAgreesWithCopyingByRowAndHarmsNothingElse(t *testing.T) {
	forSeeds(t, func(seed uint64) bool {
		r := rand.New(rand.NewPCG(seed, 4))
		typ := reflect.SliceOf(randomRow(r))
		fast, general := fastAndGeneral(t, typ)
		var outside, asBefore []any
		watch := func(v reflect.Value) {
			clone := reflect.New(typ)
			general.copyRoot(nil, clone.UnsafePointer(), v.UnsafePointer())
			outside, asBefore = append(outside, v.Interface()), append(asBefore, clone.Interface())
		}
		sources := []reflect.Value{randomRows(r, typ), randomRows(r, typ), randomRows(r, typ)}
		for _, src := range sources {
			watch(src)
		}
		dst, byRow := reflect.New(typ), reflect.New(typ)
		for range 10 {
			src := sources[r.IntN(len(sources))]
			a := fast.copyRoot(nil, dst.UnsafePointer(), src.UnsafePointer())
			b := general.copyRoot(nil, byRow.UnsafePointer(), src.UnsafePointer())
			if !reflect.DeepEqual(dst.Interface(), byRow.Interface()) || a.usage != b.usage {
				return false
			}
			watch(meddle(r, dst.Elem(), sources[0].Elem()))
		}
		return reflect.DeepEqual(outside, asBefore)
	})
}

func TestCopyingByColumnSeparatesFromAShallowCopy(t *testing.T) {
	plan := planOf[[][]int32](t)
	for _, length := range []int{1, maxSlot} {
		var dst [][]int32
		plan.Copy(&dst, new(slices.Repeat([][]int32{make([]int32, length)}, minRows)))
		shallow := slices.Clone(dst)
		plan.Copy(&dst, &shallow)
		for i := range dst {
			if &dst[i][0] == &shallow[i][0] {
				t.Fatalf("row %d of length %d shares memory with its source", i, length)
			}
		}
	}
}

func TestASourceMayHoldASlotThatItsRowGaveBack(t *testing.T) {
	plan, full := planOf[[][]int32](t), slices.Repeat([][]int32{{7}}, minRows)
	var dst [][]int32
	plan.Copy(&dst, &full)
	shallow := slices.Clone(dst)
	plan.Copy(&dst, new(make([][]int32, minRows)))
	plan.Copy(&dst, &shallow)
	if !reflect.DeepEqual(dst, full) || &dst[0][0] == &shallow[0][0] {
		t.Errorf("the copy is %v, or shares memory with its source", dst)
	}
}

func TestCopyingByColumnLeavesScratchBetweenFields(t *testing.T) {
	type row struct {
		A       uint8
		Scratch uint8 `isotick:"-"`
		B       uint8
	}
	var src, dst [4 * minRows]row
	src[1], dst[1] = row{1, 2, 3}, row{4, 5, 6}
	planOf[[4 * minRows]row](t).Copy(&dst, &src)
	if dst[1] != (row{1, 5, 3}) {
		t.Errorf("the row is %v", dst[1])
	}
}

// tally saves only the first of its two bytes.
type tally struct{ count, own uint8 }

func (c *tally) AppendState(buf []byte) []byte { return append(buf, c.count) }

func (c *tally) LoadState(data []byte) error {
	c.count = data[0]
	return nil
}

func TestCopyingByColumnLeavesASmallValueToSaveItself(t *testing.T) {
	type row struct {
		A     uint8
		Tally tally
		B     uint8
	}
	var src, dst [4 * minRows]row
	src[1], dst[1] = row{1, tally{2, 3}, 4}, row{5, tally{6, 7}, 8}
	planOf[[4 * minRows]row](t).Copy(&dst, &src)
	if dst[1] != (row{1, tally{2, 7}, 4}) {
		t.Errorf("the row is %v", dst[1])
	}
}

func TestSlicesThatChangeTheirLengthsNeedNoAllocation(t *testing.T) {
	plan, r := planOf[[]squad](t), rand.New(rand.NewPCG(1, 5))
	paths := [][]vec{nil, {}, make([]vec, 1), make([]vec, 8), make([]vec, 40)}
	src := make([]squad, 200)
	var dst []squad
	run := func() {
		for i := range src {
			src[i].Path = paths[r.IntN(len(paths))]
		}
		plan.Copy(&dst, &src)
		plan.Hash(&dst)
	}
	for range 200 {
		run()
	}
	testkit.NoAllocs(t, run)
	if !reflect.DeepEqual(dst, src) {
		t.Error("the copy differs")
	}
}

func TestColumnsAndGatheringKeepTheLimits(t *testing.T) {
	plan := planOf[[][]vec](t)
	row, src := plan.root.elem, slices.Repeat([][]vec{{{}}}, 4*minRows)
	for want, start := range map[string]usage{"MiB of memory": {memory: maxMemory - 8*3*minRows/2}, "deep": {depth: shape.MaxDepth}} {
		a := newAllocator()
		a.restart()
		a.usage = start
		dst := make([][]vec, len(src))
		testkit.WantError(t, panicOf(func() { a.copy(row, unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), len(src)) }), want)
		e := encoder{usage: start, buf: make([]byte, 0, window)}
		testkit.WantError(t, panicOf(func() { e.encode(row, unsafe.Pointer(&src[0]), len(src)) }), want)
	}
}

func TestColumnsAndGatheringAllowEmptySlicesAtTheLimitOfDepth(t *testing.T) {
	row, src := planOf[[][]vec](t).root.elem, make([][]vec, minRows)
	e := encoder{usage: usage{depth: shape.MaxDepth}}
	testkit.OK(t, panicOf(func() { e.encode(row, unsafe.Pointer(&src[0]), len(src)) }))

	src = slices.Repeat([][]vec{{{}}}, minRows)
	dst, a := make([][]vec, minRows), newAllocator()
	a.restart()
	a.copy(row, unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), len(src))
	clear(src)
	a.restart()
	a.depth = shape.MaxDepth
	testkit.OK(t, panicOf(func() { a.copy(row, unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), len(src)) }))
}

func TestGatheringRefusesALargeValueBeforeWritingIt(t *testing.T) {
	row, src := planOf[[][]byte](t).root.elem, make([][]byte, minRows)
	e := encoder{flushed: shape.MaxSize - minRows + 1}
	testkit.WantError(t, panicOf(func() { e.encode(row, unsafe.Pointer(&src[0]), len(src)) }), "keep less")
}

func TestGatheringForAHashKeepsItsBufferSmall(t *testing.T) {
	row := planOf[[][]vec](t).root.elem
	for _, length := range []int{8, maxShortCount} {
		src := slices.Repeat([][]vec{make([]vec, length)}, 20*gatherRows)
		e := encoder{digest: xxhash.New()}
		e.encode(row, unsafe.Pointer(&src[0]), len(src))
		if cap(e.buf) > 4*window {
			t.Errorf("slices of %d took a buffer of %d bytes", length, cap(e.buf))
		}
	}
}

func TestColumnsNeverCopyAPointerAsBytes(t *testing.T) {
	type row struct {
		A [8]byte
		_ *int
		B [8]byte
	}
	if runs := planOf[row](t).root.columns.runs; len(runs) != 2 {
		t.Errorf("the runs are %v, want one on each side of the pointer", runs)
	}
}

func TestACopiedSliceKeepsItsStringsAlive(t *testing.T) {
	src := []string{strings.Repeat("ab", 100)}
	text := weak.Make(unsafe.StringData(src[0]))
	var dst []string
	planOf[[]string](t).Copy(&dst, &src)
	clear(src)
	runtime.GC()
	if text.Value() == nil {
		t.Error("the string was collected")
	}
	runtime.KeepAlive(dst)
}

func TestCopyShortCopiesJustItsBytes(t *testing.T) {
	var src [(shortWords + 2) * wordSize]byte
	for i := range src {
		src[i] = byte(i + 1)
	}
	for size := range len(src) {
		var got, want [len(src)]byte
		copy(want[:], src[:size])
		copyShort(unsafe.Pointer(&got), unsafe.Pointer(&src), uintptr(size))
		if got != want {
			t.Errorf("a copy of %d bytes gave %v", size, got)
		}
	}
}
