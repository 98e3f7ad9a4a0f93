package plan

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestGoldenEncoding(t *testing.T) {
	type golden struct {
		A bool
		B int
		c uint16
		_ uint32
		D [2]holder[int8]
		E string
		F []vec
		G map[uint16]bool
		H *uint32
		I *uint32
		J blob
		K int `isotick:"-"`
		L int `isotick:"const"`
	}
	v := golden{
		A: true, B: -2, c: 0x102, D: [2]holder[int8]{{-1}, {3}}, E: "hi", F: []vec{{1, -1}},
		G: map[uint16]bool{1: true, 256: false}, H: new(uint32(7)), J: blob{[]byte{9}}, K: 1, L: 1,
	}
	want := strings.ReplaceAll("01 feffffffffffffff 0201 ff03 026869 0101000000ffffffff 02000100010001 0107000000 00 0109", " ", "")
	plan := planOf[golden](t)
	if got := hex.EncodeToString(plan.Append(nil, &v)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	got := hex.EncodeToString(graphOf[holder[[]vec]](t).Append(nil))
	if got != "04"+"1201014601"+"0f02"+"1202015803015903"+"04" {
		t.Errorf("the description is %s", got)
	}
	if got := plan.ConstHash(&v); got != xxhash.Sum64([]byte{2}) {
		t.Errorf("the const hash is %x", got)
	}
}

func packsAsEncodingBinary[E any](t *testing.T, one func(i int) E) {
	t.Helper()
	plan := planOf[[]E](t)
	for _, count := range []int{0, 1, 2, 3, 7, 17, 3000} {
		list := make([]E, count)
		for i := range list {
			list[i] = one(i * 0x01030507)
		}
		want, err := binary.Append(binary.AppendUvarint(nil, uint64(count)), binary.LittleEndian, list)
		testkit.OK(t, err)
		room := bytes.Repeat([]byte{0xAA}, len(want)+64)
		if !bytes.Equal(plan.Append(room[:0], &list), want) || plan.Hash(&list) != xxhash.Sum64(want) {
			t.Errorf("%d of %T are packed wrongly", count, list)
		}
		if bytes.Count(room[len(want):], []byte{0xAA}) != 64 {
			t.Errorf("%d of %T: wrote past the end", count, list)
		}
	}
}

func TestPackingAgreesWithEncodingBinary(t *testing.T) {
	type small struct {
		A uint8
		B uint16
	}
	type long struct {
		A [5]uint64
		B uint8
	}
	aUnit := func(i int) unit { return unit{uint8(i), vec{int32(i), -1}, i%2 == 0, int16(i), uint64(i), 5} }
	packsAsEncodingBinary(t, func(i int) small { return small{uint8(i), uint16(i >> 3)} })
	packsAsEncodingBinary(t, func(i int) long { return long{[5]uint64{1, uint64(i), 3, 4, 5}, uint8(i)} })
	packsAsEncodingBinary(t, aUnit)
	type late struct {
		_ uint64
		U unit
	}
	lates := []late{{U: aUnit(1)}, {U: aUnit(2)}, {U: aUnit(3)}}
	units := []unit{aUnit(1), aUnit(2), aUnit(3)}
	if planOf[[]late](t).Hash(&lates) != planOf[[]unit](t).Hash(&units) {
		t.Error("a struct that begins with a blank field is packed wrongly")
	}
	packsAsEncodingBinary(t, func(i int) [3]unit { return [3]unit{aUnit(i), aUnit(i + 1), aUnit(i + 2)} })
}

func TestDecodeOfEncodeIsEqualAndHashesTheSame(t *testing.T) {
	plan := planOf[world](t)
	forSeeds(t, func(seed uint64) bool {
		w, back := randomWorld(seed), randomWorld(seed+1)
		old := *back
		data := plan.Append(nil, w)
		sum := xxhash.Sum64(data)
		err := plan.Decode(data, back)
		clear(data)
		equal := err == nil && reflect.DeepEqual(w, back)
		sameHash := plan.Hash(w) == sum && plan.Hash(back) == sum
		oldMemoryUntouched := reflect.DeepEqual(&old, randomWorld(seed+1))
		return equal && sameHash && oldMemoryUntouched
	})
}

func TestHashIgnoresCapacityNilAndMapOrder(t *testing.T) {
	plan := planOf[world](t)
	forSeeds(t, func(seed uint64) bool {
		w := randomWorld(seed)
		before := plan.Hash(w)
		w.Units = append(make([]unit, 0, 2000), w.Units...)
		w.Rows = append(w.Rows, []uint16{1})[:len(w.Rows)]
		var seen map[vec]struct{}
		if len(w.Seen) > 0 {
			seen = make(map[vec]struct{}, 100)
			maps.Copy(seen, w.Seen)
		}
		w.Seen = seen
		return plan.Hash(w) == before
	})
}

func decodeError[T any](t *testing.T, data ...byte) error {
	t.Helper()
	v := new(T)
	err := planOf[T](t).Decode(data, v)
	if err != nil && !reflect.ValueOf(v).Elem().IsZero() {
		t.Errorf("%T was written before the error %v", v, err)
	}
	return err
}

func TestDecodeRefuses(t *testing.T) {
	type flagged struct {
		N  uint8
		On bool
	}
	type nest []nest
	type heavy struct {
		Blobs [1 << 14]blob
	}
	testkit.WantError(t, decodeError[flagged](t, 1, 2), "flagged cannot be decoded", "neither 0 nor 1")
	testkit.WantError(t, decodeError[[2]byte](t, 1), "ends too soon")
	testkit.WantError(t, decodeError[[2]byte](t, 1, 2, 3), "left over")
	testkit.WantError(t, decodeError[holder[[]vec]](t, 2, 1, 1, 1, 1, 1, 1, 1, 1), "holder.F cannot", "larger than the data")
	testkit.WantError(t, decodeError[nest](t, 3, 2, 0, 0), "larger than the data")
	testkit.WantError(t, decodeError[[]heavy](t, 100, 0, 0), "larger than the data")
	testkit.WantError(t, decodeError[string](t, 0x81, 0, 'a'), "shortest form")
	testkit.WantError(t, decodeError[*uint8](t, 2, 1, 1), "pointer")
	testkit.WantError(t, decodeError[map[uint8]bool](t, 2, 5, 0, 4, 0), "out of order")
	testkit.WantError(t, decodeError[map[uint8]bool](t, 2, 5, 0, 5, 1), "repeated")
	testkit.WantError(t, decodeError[map[struct{}]struct{}](t, 0xff, 0xff, 0xff, 0x7f), "repeated")
	testkit.WantError(t, decodeError[[]struct{}](t, 0xff, 0xff, 0xff, 0xff, 0x7f), "limit")
	testkit.WantError(t, decodeError[[2]blob](t, []byte("\x01a\x06refuse")...), "LoadState: refused")
	testkit.WantError(t, decodeError[blob](t, []byte("\x06crash!")...), "LoadState panicked: crashed")
	testkit.WantError(t, decodeError[[]hugeSaver](t, append([]byte{127}, make([]byte, 127)...)...), "MiB of memory")
	if strconv.IntSize == 32 {
		testkit.WantError(t, decodeError[[2]int](t, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0), "32-bit int")
	}
}

type hugeSaver [16 << 20]byte

func (*hugeSaver) AppendState(buf []byte) []byte { return buf }
func (*hugeSaver) LoadState([]byte) error        { return nil }

func TestAValuePastMaxSizeIsNotEncoded(t *testing.T) {
	rows := slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 256)
	testkit.WantError(t, panicOf(func() { planOf[[]string](t).Hash(&rows) }), "limit of 256 MiB")
	flat := make([]byte, shape.MaxSize) // its count takes it past the limit
	testkit.WantError(t, panicOf(func() { planOf[[]byte](t).Hash(&flat) }), "limit of 256 MiB")
}

func TestConstHashCoversConstDataAlone(t *testing.T) {
	type move struct {
		Speed  float64
		Next   map[string]*move
		Effect any
		cache  int `isotick:"-"`
	}
	type state struct {
		Tick  int
		moves []*move `isotick:"const"`
	}
	plan := planOf[state](t)
	hash := func(change func(s *state)) uint64 {
		a, b := &move{Speed: 1, Effect: vec{1, 2}}, &move{Speed: 2}
		a.Next = map[string]*move{"a": a, "b": b, "c": nil}
		b.Next = map[string]*move{"a": a, "b": b}
		s := state{moves: []*move{a, b, a}}
		change(&s)
		return plan.ConstHash(&s)
	}
	base := hash(func(*state) {})
	for range 20 {
		if hash(func(s *state) { s.Tick, s.moves[0].cache = 1, 1 }) != base {
			t.Fatal("the hash depends on something besides const data")
		}
	}
	for i, change := range []func(s *state){
		func(s *state) { s.moves[1].Speed = 3 },
		func(s *state) { s.moves[0].Effect = vec{1, 3} },
		func(s *state) { s.moves[1].Next["a"] = s.moves[1] },
		func(s *state) { s.moves[2] = s.moves[1] },
	} {
		if hash(change) == base {
			t.Errorf("change %d is not noticed", i)
		}
	}
}

func FuzzDecode(f *testing.F) {
	type state struct {
		Squads []squad
		ByName map[string][]int8
		Seen   map[vec]struct{}
		Tree   *tree
		Empty  []struct{}
		Blob   blob
	}
	plan := planOf[state](f)
	graph := graphOf[state](f)
	reused := new(state)
	for seed := range uint64(4) {
		w := randomWorld(seed)
		f.Add(plan.Append(nil, &state{w.Squads, w.ByName, w.Seen, w.Tree, nil, blob{}}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var v state
		err := plan.Decode(data, &v)
		again := plan.DecodeInto(data, reused)
		if (err == nil) != (again == nil) {
			t.Fatalf("Decode gives %v and DecodeInto %v", err, again)
		}
		if err != nil {
			if !reflect.ValueOf(v).IsZero() {
				t.Fatal("the value was written before the error")
			}
			return
		}
		if !bytes.Equal(plan.Append(nil, &v), data) || !bytes.Equal(plan.Append(nil, reused), data) {
			t.Fatal("a second encoding of one value was accepted")
		}
		testkit.OK(t, graph.Check(data))
	})
}
