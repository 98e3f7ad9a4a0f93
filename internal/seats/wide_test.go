package seats_test

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// numberOf returns the number in which bit i is set for seat i.
func numberOf(s seats.Set) *big.Int {
	n := new(big.Int)
	for seat := range s.All() {
		n.SetBit(n, seat, 1)
	}
	return n
}

// setOf is the reverse of numberOf.
func setOf(n *big.Int) seats.Set {
	var b seats.Bitmap
	for seat := range n.BitLen() {
		if n.Bit(seat) == 1 {
			b.Add(seat)
		}
	}
	return b.Set()
}

// Results are compared with ==, which also shows that a set has one representation.
func TestWideOperationsAgreeWithThoseOfLargeNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		a, b := seats.Random(r.IntN(seats.Limit+1), r.Uint64), seats.Random(r.IntN(seats.Limit+1), r.Uint64)
		x, y, seat := numberOf(a), numberOf(b), r.IntN(seats.Limit)
		for name, c := range map[string]struct {
			got  seats.Set
			want *big.Int
		}{
			"union":                {a.Union(b), new(big.Int).Or(x, y)},
			"intersection":         {a.Intersection(b), new(big.Int).And(x, y)},
			"difference":           {a.Difference(b), new(big.Int).AndNot(x, y)},
			"symmetric difference": {a.SymmetricDifference(b), new(big.Int).Xor(x, y)},
			"with":                 {a.With(seat), new(big.Int).SetBit(x, seat, 1)},
			"without":              {a.Without(seat), new(big.Int).SetBit(x, seat, 0)},
			"without itself":       {a.Difference(a), new(big.Int)},
		} {
			if c.got != setOf(c.want) {
				t.Fatalf("%s, of %v, %v and seat %d, is %v", name, a, b, seat, c.got)
			}
		}
		if a.Has(seat) != (x.Bit(seat) == 1) {
			t.Fatalf("Has(%d) is wrong for %v", seat, a)
		}
	}
}

func TestEqualAgreesWithTheOperator(t *testing.T) {
	lists := [][]int{nil, {0}, {1}, {64}, {65}, {0, 64}, {0, 1000}}
	for _, left := range lists {
		for _, right := range lists {
			a, b := seats.Of(left...), seats.Of(right...)
			if a.Equal(b) != (a == b) {
				t.Errorf("Equal is %v for %v and %v", a.Equal(b), a, b)
			}
		}
	}
}

func TestEncodingIsLEB128AtEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for top := range seats.Limit {
		set := seats.Random(top, r.Uint64).With(top)
		n := numberOf(set)
		var want []byte
		for n.BitLen() > 64 {
			want = append(want, byte(n.Bits()[0])|0x80)
			n.Rsh(n, 7)
		}
		want = binary.AppendUvarint(want, n.Uint64())
		reader := wire.NewReader(want)
		back := seats.Read(&reader)
		if got := set.Append(nil); !bytes.Equal(got, want) || back != set || reader.Finish() != nil {
			t.Fatalf("up to seat %d the encoding is %x, want %x, which reads as %v: %v", top, got, want, back, reader.Err())
		}
	}
}

func TestDigestsOfWideSetsNeverChange(t *testing.T) {
	for set, want := range map[seats.Set]uint64{
		seats.First(64):          1<<64 - 1,
		seats.Of(64):             0x8a4127811b21e730,
		seats.First(200):         0x42c94a13b7c4b19f,
		seats.First(seats.Limit): 0x9e6c5d7960f561d4,
	} {
		if got := set.Digest(); got != want {
			t.Errorf("the digest of %v is %#x, want %#x", set, got, want)
		}
	}
}

func TestLongRunsAreWrittenAsRanges(t *testing.T) {
	set := seats.First(200).Difference(seats.Of(3, 13, 14)).With(last)
	if got := set.String(); got != "[0 1 2 4-12 15-199 1023]" {
		t.Error(got)
	}
}
