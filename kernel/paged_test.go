package kernel_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// tile has padding, a boolean and an int, so its memory is its encoding on no platform.
type tile struct {
	Wall   bool
	Height int
	Ore    [2]uint16
}

const tileSize, tilesInPage = 13, 64

func (t tile) append(b []byte) []byte {
	wall := byte(0)
	if t.Wall {
		wall = 1
	}
	b = binary.LittleEndian.AppendUint64(append(b, wall), uint64(t.Height))
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(b, t.Ore[0]), t.Ore[1])
}

type land struct {
	Name   string
	Layers [2]kernel.Paged[tile]
	Turn   uint8
}

// landGame runs whatever step points to.
func landGame(step *func(s *land, f *kernel.Frame[uint8])) kernel.Game[land, uint8] {
	return kernel.Game[land, uint8]{
		Name: "land", TickRate: 60,
		Init: func(s *land, _ kernel.Match) error {
			s.Name = "moor"
			return nil
		},
		Step: func(s *land, f *kernel.Frame[uint8]) { (*step)(s, f) },
	}
}

func newLand(step func(s *land, f *kernel.Frame[uint8])) *kernel.Sim[land, uint8] {
	return testkit.Must(kernel.New(landGame(&step), kernel.Match{Seats: 1}))
}

// layersModel is what a land's layers must hold.
type layersModel [2][]tile

func (m layersModel) clone() layersModel { return layersModel{slices.Clone(m[0]), slices.Clone(m[1])} }

// encode returns the state's encoding, and what is hashed in its place, as the format defines them.
func (m layersModel) encode() (encoding, hashed []byte) {
	encoding = append([]byte{4}, "moor"...)
	hashed = slices.Clone(encoding)
	for _, layer := range m {
		encoding = binary.AppendUvarint(encoding, uint64(len(layer)))
		hashed = binary.AppendUvarint(hashed, uint64(len(layer)))
		start := len(encoding)
		for _, t := range layer {
			encoding = t.append(encoding)
		}
		if len(layer) > 0 {
			level := hashPieces(hashPieces(encoding[start:], tilesInPage*tileSize), 16*8)
			for len(level) > 8 {
				level = hashPieces(level, 16*8)
			}
			hashed = append(hashed, level...)
		}
	}
	return append(encoding, 0), append(hashed, 0)
}

func hashPieces(data []byte, size int) (sums []byte) {
	for piece := range slices.Chunk(data, size) {
		sums = binary.LittleEndian.AppendUint64(sums, xxhash.Sum64(piece))
	}
	return sums
}

// change does one random thing to a land and to its model.
func (m *layersModel) change(s *land, r *kernel.Rand) {
	a := r.IntN(2)
	b := 1 - a
	switch n := len(m[a]); {
	case r.Chance(1, 12) || n == 0:
		lengths := []int{0, 1, n + 1, max(n-1, 0), 64, 65, 1024, 1025, r.IntN(3000), 16 * 1024, 16*1024 + r.IntN(2000)}
		length := lengths[r.IntN(len(lengths))]
		s.Layers[a].Resize(length)
		m[a] = append(m[a][:min(n, length)], make([]tile, max(length-n, 0))...)
	case r.Chance(1, 30):
		s.Layers[a].CopyFrom(&s.Layers[b])
		m[a] = slices.Clone(m[b])
	case r.Chance(1, 29):
		s.Layers[a].Swap(&s.Layers[b])
		m[a], m[b] = m[b], m[a]
	default:
		i := min(r.IntN(n+n/8+1), n-1)
		m[a][i] = tile{Wall: r.Chance(1, 2), Height: r.Range(-99, 99), Ore: [2]uint16{uint16(i), 7}}
		*s.Layers[a].Edit(i) = m[a][i]
	}
}

func (m layersModel) check(sim *kernel.Sim[land, uint8]) error {
	typ, s := testkit.Must(schema.For[land]()), sim.State()
	encoding, hashed := m.encode()
	for a, layer := range m {
		for i := 0; i < len(layer); i += 37 {
			if s.Layers[a].At(i) != layer[i] || *s.Layers[a].Peek(i) != layer[i] {
				return fmt.Errorf("layer %d has %v at %d, and not %v", a, s.Layers[a].At(i), i, layer[i])
			}
		}
	}
	switch {
	case !bytes.Equal(typ.Append(nil, s), encoding):
		return fmt.Errorf("the encoding is wrong at lengths %d and %d", len(m[0]), len(m[1]))
	case typ.Size(s) != len(encoding):
		return fmt.Errorf("the size is %d and not %d", typ.Size(s), len(encoding))
	case typ.Hash(s) != xxhash.Sum64(hashed):
		return fmt.Errorf("the hash is wrong at lengths %d and %d", len(m[0]), len(m[1]))
	}
	return nil
}

func readInPieces(f *snapshot.Frozen, r *kernel.Rand) (data []byte) {
	for len(data) < f.Len() {
		data = f.AppendRange(data, len(data), min(len(data)+r.Range(1, 1<<r.Range(1, 14)), f.Len()))
	}
	return data
}

func TestPagedActsAsASliceThroughEditsCopiesAndLoads(t *testing.T) {
	testkit.PlaySeeds(t, 12, func(_ *testing.T, seed uint64, _ map[string]bool) error {
		r := kernel.NewRand(seed)
		var sims [4]*kernel.Sim[land, uint8]
		var models [len(sims)]layersModel
		var at int
		for i := range sims {
			sims[i] = newLand(func(s *land, _ *kernel.Frame[uint8]) {
				for range r.IntN(12) {
					models[at].change(s, &r)
				}
			})
		}
		var frozen snapshot.Frozen
		var saved []byte
		var savedModel layersModel
		for turn := range 300 {
			at = r.IntN(len(sims))
			sim, other := sims[at], r.IntN(len(sims))
			switch r.IntN(10) {
			case 0:
				models[at].change(sim.State(), &r)
			case 1, 2:
				sim.CopyFrom(sims[other])
				models[at] = models[other].clone()
			case 3:
				sims[at], models[at] = sims[other].Clone(), models[other].clone()
			case 4:
				if saved != nil && !bytes.Equal(readInPieces(&frozen, &r), saved) {
					return fmt.Errorf("turn %d: a frozen snapshot has changed", turn)
				}
				saved, savedModel = testkit.Must(sim.MarshalBinary()), models[at].clone()
				testkit.OK(t, control.Of(sim).Storage.Save(&frozen, nil))
			case 5:
				if saved != nil {
					testkit.OK(t, sim.UnmarshalBinary(saved))
					models[at] = savedModel.clone()
				}
			default:
				sim.Step(nil)
			}
			for _, i := range []int{at, other} {
				if err := models[i].check(sims[i]); err != nil {
					return fmt.Errorf("turn %d: %w", turn, err)
				}
			}
		}
		return nil
	})
}

func TestPagedRollbackAllocatesNothingAndSharesItsPages(t *testing.T) {
	const size = 8 << 20
	before := testkit.LiveHeap()
	tick := rollbackTicks(largemap.PagedGame(size), 600)
	if heap := testkit.LiveHeap() - before; heap > size*13/10 {
		t.Errorf("a state of %d bytes and its ring take %d", size, heap)
	}
	if allocs := testing.AllocsPerRun(300, tick); allocs > 0 {
		t.Errorf("a tick makes %v allocations", allocs)
	}
}

func TestPagedFreesThePagesOfOneBusyTick(t *testing.T) {
	const length = 1 << 18
	sim := newLand(func(s *land, f *kernel.Frame[uint8]) {
		s.Layers[0].Resize(length)
		for i := 0; i < length && (i == 0 || f.Tick == 5); i += tilesInPage {
			s.Layers[0].Edit(i).Height++
		}
	})
	sim.Step(nil)
	before := testkit.LiveHeap()
	for range 3000 {
		sim.Step(nil)
	}
	if grown := testkit.LiveHeap() - before; grown > 1<<20 {
		t.Errorf("the heap is %d bytes larger", grown)
	}
	sim.Step(nil)
}

func TestPointerFromEditOutlivesOtherEditsAndBeingCopied(t *testing.T) {
	sim := newLand(func(s *land, _ *kernel.Frame[uint8]) {
		s.Layers[0].Resize(5000)
		first := s.Layers[0].Edit(3)
		s.Layers[0].Edit(4).Height++
		s.Layers[0].Edit(4000).Height++
		s.Layers[1].CopyFrom(&s.Layers[0])
		first.Height++
	})
	sim.Step(nil)
	sim.Step(nil)
	want := layersModel{make([]tile, 5000), make([]tile, 5000)}
	for a := range want {
		want[a][3].Height, want[a][4].Height, want[a][4000].Height = 2-a, 2, 2
	}
	testkit.OK(t, want.check(sim))
}

// Misuse must go wrong in the same way on a peer that holds snapshots and on one that does not.
func TestMisusedPagedDoesNotDependOnSnapshots(t *testing.T) {
	for name, step := range map[string]func(s *land){
		"a Peek that outlives an Edit": func(s *land) {
			old := s.Layers[0].Peek(3)
			s.Layers[0].Edit(3).Height++
			s.Layers[0].Edit(900).Height += old.Height
		},
		"an assignment": func(s *land) {
			s.Layers[0].Edit(3).Height += 1 + s.Layers[1].Len()
			reflect.ValueOf(&s.Layers[1]).Elem().Set(reflect.ValueOf(&s.Layers[0]).Elem())
			s.Layers[1].Edit(900).Height++
		},
	} {
		play := func(s *land, _ *kernel.Frame[uint8]) {
			s.Layers[0].Resize(1000)
			step(s)
		}
		alone, rolled := newLand(play), newLand(play)
		ring := kernel.NewRing(rolled, 2)
		for range 5 {
			alone.Step(nil)
			ring.Save()
			rolled.Step(nil)
			testkit.OK(t, ring.Restore(rolled.Tick()-1))
			rolled.Step(nil)
		}
		if alone.Hash() != rolled.Hash() {
			t.Errorf("%s gives two results", name)
		}
	}
}

func TestStaleWriteIsFoundAndALoadMendsIt(t *testing.T) {
	var kept *tile
	sim := newLand(func(s *land, _ *kernel.Frame[uint8]) {
		s.Layers[1].Resize(200)
		kept = s.Layers[1].Edit(199)
	})
	typ := testkit.Must(schema.For[land]())
	sim.Step(nil)
	if stale := typ.FindStaleWrite(sim.State()); stale != nil {
		t.Fatal(stale)
	}
	kept.Height = 5
	testkit.WantError(t, typ.FindStaleWrite(sim.State()), "Layers[1][192] to Layers[1][199]", "call Edit again")
	testkit.OK(t, sim.UnmarshalBinary(testkit.Must(sim.MarshalBinary())))
	want := layersModel{nil, make([]tile, 200)}
	want[1][199].Height = 5
	testkit.OK(t, want.check(sim))
}

func TestMalformedPageLeavesTheSimulationAsItWas(t *testing.T) {
	sim := newLand(func(s *land, _ *kernel.Frame[uint8]) {
		s.Layers[1].Resize(500)
		s.Layers[1].Edit(0).Height++
	})
	sim.Step(nil)
	saved := testkit.Must(sim.MarshalBinary())
	sim.Step(nil)
	saved = saved[:len(saved)-8]
	saved[len(saved)-1-tileSize] = 2
	testkit.WantError(t, sim.UnmarshalBinary(snapshot.Seal(saved, 0)), "malformed", "land.Layers[]", "boolean")
	want := layersModel{nil, make([]tile, 500)}
	want[1][0].Height = 2
	testkit.OK(t, want.check(sim))
}

func TestLoadingASnapshotOfTheSameMatchRunsNoInit(t *testing.T) {
	g := largemap.PagedGame(1 << 10)
	inits, first := 0, g.Init
	g.Init = func(s *largemap.Paged, m kernel.Match) error {
		inits++
		return first(s, m)
	}
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))
	saved, want := testkit.Must(sim.MarshalBinary()), sim.Hash()
	sim.Step(nil)
	testkit.OK(t, sim.UnmarshalBinary(saved))
	if inits != 1 || sim.Hash() != want {
		t.Errorf("Init ran %d times, and the hash is %x for %x", inits, sim.Hash(), want)
	}
}

func TestPagedPanicsNameTheCause(t *testing.T) {
	var cells kernel.Paged[uint32]
	var names kernel.Paged[string]
	for _, c := range []struct {
		call func()
		want string
	}{
		{func() { cells.At(0) }, "index 0 is out of range in a Paged of length 0"},
		{func() { cells.Resize(3) }, ""},
		{func() { cells.Edit(3) }, "index 3 is out of range in a Paged of length 3"},
		{func() { cells.Peek(-1) }, "index -1"},
		{func() { cells.Resize(-1) }, "negative length -1"},
		{func() { cells.Resize(1 << 30) }, "limit of 256 MiB"},
		{func() { names.Resize(1) }, "Paged[] is a string"},
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); c.want != "" || err != nil {
					testkit.WantError(t, err, c.want)
				}
			}()
			c.call()
		}()
	}
}

type exportsPaged struct {
	_ kernel.SavedAs[kernel.Paged[int32]]
}

func (*exportsPaged) ExportState(*kernel.Paged[int32])       {}
func (*exportsPaged) ImportState(*kernel.Paged[int32]) error { return nil }

func refusalOf[S any]() error {
	_, err := schema.For[S]()
	return err
}

func TestPagedIsRefusedWhereItCannotWork(t *testing.T) {
	type cells = kernel.Paged[int32]
	type constant struct {
		Map *struct{ Cells cells } `isotick:"const"`
	}
	_, inInput := kernel.New(kernel.Game[uint8, struct{ Cells cells }]{
		Name: "g", TickRate: 1,
		Init: func(*uint8, kernel.Match) error { return nil },
		Step: func(*uint8, *kernel.Frame[struct{ Cells cells }]) {},
	}, kernel.Match{Seats: 1})
	for want, err := range map[string]error{
		"Paged[].Name is a string":                 refusalOf[kernel.Paged[struct{ Name string }]](),
		"Paged[][] is a slice":                     refusalOf[kernel.Paged[[2][]int32]](),
		"Paged[] is a map":                         refusalOf[kernel.Paged[map[int32]bool]](),
		"Paged[] is a pointer":                     refusalOf[kernel.Paged[*int32]](),
		"Paged[] is a float64":                     refusalOf[kernel.Paged[float64]](),
		"Paged[] holds no data":                    refusalOf[kernel.Paged[struct{}]](),
		"Paged[] has a blank field":                refusalOf[kernel.Paged[struct{ _ *int32 }]](),
		"Paged[] is a kernel.Paged beneath":        refusalOf[kernel.Paged[cells]](),
		"A[] is a kernel.Paged beneath":            refusalOf[struct{ A []cells }](),
		"B[] is a kernel.Paged beneath":            refusalOf[struct{ B map[int32]cells }](),
		"C is a kernel.Paged beneath":              refusalOf[struct{ C *cells }](),
		"Items[] is a kernel.Paged beneath":        refusalOf[kernel.Table[cells]](),
		"Map.Cells is a kernel.Paged in const":     refusalOf[constant](),
		"exportsPaged is a kernel.Paged in plain":  refusalOf[exportsPaged](),
		"struct.Cells is a kernel.Paged in an inp": inInput,
	} {
		testkit.WantError(t, err, want)
	}
	if reflect.TypeFor[cells]().Comparable() {
		t.Error("a Paged is comparable")
	}
}

func TestPagedIsDiffedByIndexAndToldFromASlice(t *testing.T) {
	typ := testkit.Must(schema.For[largemap.Paged]())
	var s largemap.Paged
	s.Cells.Resize(9000)
	before := typ.Append(nil, &s)
	*s.Cells.Edit(8123) = 7
	parsed := testkit.Must(schema.ParseDescription(typ.Description().Append(nil)))
	got := schema.Summary(testkit.Must(schema.Diff(parsed, before, typ.Append(nil, &s), 0)))
	if got != "Cells[8123] from 0 to 7" {
		t.Errorf("the difference is %q", got)
	}
	got = parsed.Mismatch(testkit.Must(schema.For[largemap.Plain]()).Description())
	if got != "Cells is a kernel.Paged here and a slice there" {
		t.Errorf("the mismatch is %q", got)
	}
}
