package seats_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

const last = seats.Limit - 1

func TestOperationsGiveTheRightSeats(t *testing.T) {
	a, b := seats.Of(0, 2, last), seats.Of(2, 3)
	for name, c := range map[string]struct {
		got  seats.Set
		want []int
	}{
		"zero":                 {seats.Set{}, nil},
		"first none":           {seats.First(0), nil},
		"first three":          {seats.First(3), []int{0, 1, 2}},
		"with":                 {b.With(0).With(2), []int{0, 2, 3}},
		"without":              {a.Without(last).Without(1).Without(-1), []int{0, 2}},
		"toggled":              {b.Toggled(2).Toggled(5), []int{3, 5}},
		"union":                {a.Union(b), []int{0, 2, 3, last}},
		"intersection":         {a.Intersection(b), []int{2}},
		"difference":           {a.Difference(b), []int{0, last}},
		"symmetric difference": {a.SymmetricDifference(b), []int{0, 3, last}},
		"random":               {seats.Random(3, func() uint64 { return 0b11101 }), []int{0, 2}},
	} {
		if got := seats.List[int](c.got); !slices.Equal(got, c.want) {
			t.Errorf("%s is %v, want %v", name, got, c.want)
		}
		if c.got.Len() != len(c.want) || c.got.Empty() != (c.want == nil) {
			t.Errorf("%s has length %d, and Empty is %t", name, c.got.Len(), c.got.Empty())
		}
	}
}

func TestOverlapsAndWithin(t *testing.T) {
	pair := seats.Of(1, 2)
	if !pair.Overlaps(seats.Of(2, 3)) || pair.Overlaps(seats.Of(0, 3)) {
		t.Error("Overlaps is wrong")
	}
	if !pair.Within(seats.First(3)) || pair.Within(seats.First(2)) {
		t.Error("Within is wrong")
	}
}

func TestAFullSetHasNoSeatOutOfRange(t *testing.T) {
	full := seats.First(seats.Limit)
	for seat, want := range map[int]bool{-seats.Limit: false, -1: false, 0: true, last: true, seats.Limit: false} {
		if full.Has(seat) != want {
			t.Errorf("Has(%d) is %t", seat, !want)
		}
	}
}

func TestASeatOutOfRangeIsNeverLostSilently(t *testing.T) {
	for name, build := range map[string]func(){
		"a negative seat":       func() { seats.Of(-1) },
		"a seat past the limit": func() { seats.Of(seats.Limit) },
		"a negative count":      func() { seats.First(-1) },
		"too many seats":        func() { seats.First(seats.Limit + 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("there was no panic")
				}
			}()
			build()
		})
	}
}

func TestAllStopsWhenTheLoopDoes(t *testing.T) {
	var seen []int
	for seat := range seats.Of(1, 4, 9).All() {
		seen = append(seen, seat)
		if seat == 4 {
			break
		}
	}
	if !slices.Equal(seen, []int{1, 4}) {
		t.Errorf("the loop saw %v", seen)
	}
}

func TestEncodingAndDigestAreThoseOfReleasedFiles(t *testing.T) {
	set := seats.Of(0, 2, 8)
	encoded := set.Append(nil)
	if !bytes.Equal(encoded, []byte{0x85, 0x02}) || set.Digest() != 0x105 {
		t.Errorf("the encoding is %x and the digest %#x", encoded, set.Digest())
	}
	r := wire.NewReader(encoded)
	if back := seats.Read(&r); back.String() != "[0 2 8]" || r.Finish() != nil {
		t.Errorf("it came back as %v: %v", back, r.Err())
	}
}

func TestReadRefusesASeatPastTheLimit(t *testing.T) {
	encoded := append(bytes.Repeat([]byte{0x80}, seats.Limit/7), 1<<(seats.Limit%7))
	r := wire.NewReader(encoded)
	set := seats.Read(&r)
	if r.Err() == nil {
		t.Errorf("it read %v", set)
	}
}
