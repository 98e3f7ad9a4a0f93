package delta

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type rocket struct {
	Height  fixed.Q32 `isotick:"step=1/32"`
	Heading uint16    `isotick:"angle=8"`
	Fuel    int64
	Lit     bool
	Name    string
}

var rocketRecord = &testkit.Must(layout.OfEvent[rocket]()).Record

func sampleOf(value rocket, tick int64, mode Mode) *Sample {
	s := NewSample(rocketRecord)
	s.Tick = tick
	rocketRecord.Gather(plan.AddressOf(&value), s.Values, nil)
	if mode&Exact == 0 {
		rocketRecord.Round(s.Words)
	}
	return &s
}

// send codes a sample, and returns what is read and how many bits that has taken.
func send(mode Mode, base, next *Sample) (got *Sample, bits int, err error) {
	var w Writer
	NewCodecs(rocketRecord).For(mode).Write(&w, base, next)
	got = sampleOf(rocket{Fuel: 1, Name: "stale"}, next.Tick, mode)
	got.Rest = next.Rest
	r := NewReader(w.Append(nil))
	NewCodecs(rocketRecord).For(mode).Read(&r, base, got, make([]int64, len(rocketRecord.Fields)))
	return got, w.Len(), r.Err()
}

func TestBothEndsHaveTheSameSampleWhicheverBaseIsUsed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	anySize := func() int64 { return int64(random.Uint64()) >> random.IntN(64) * random.Int64N(2) }
	for _, mode := range []Mode{0, Exact} {
		bases := []*Sample{nil}
		var value rocket
		for i := range int64(3000) {
			value.Height += fixed.Q32(anySize())
			value.Heading += uint16(anySize())
			value.Fuel += anySize()
			value.Lit, value.Name = anySize() > 0, strings.Repeat("ab", random.IntN(3))
			want := sampleOf(value, i/2*3, mode)
			want.Rest = random.IntN(5) == 0
			got, _, err := send(mode, bases[max(len(bases)-1-random.IntN(5), 0)*min(random.IntN(9), 1)], want)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("in mode %d got %+v and the error %v, want %+v", mode, got, err, want)
			}
			bases = append(bases, got)
		}
	}
}

func TestSteadyMovementTakesOneBitALaneThoughTheAnglePassesZero(t *testing.T) {
	var base *Sample
	for i := range 100 {
		next := sampleOf(rocket{Height: fixed.Q32(i) * fixed.One, Heading: uint16(i * 9 << 8), Fuel: 5, Name: "v2"}, int64(3*i), 0)
		_, bits, err := send(0, base, next)
		if err != nil || i >= 2 && bits > 3 {
			t.Fatalf("update %d takes %d bits, with the error %v", i, bits, err)
		}
		base = next
	}
}

func TestABlobThatIsNoValueIsRefused(t *testing.T) {
	forged := sampleOf(rocket{Name: "v2"}, 0, 0)
	forged.Blobs[0] += "!"
	if _, _, err := send(0, nil, forged); err == nil {
		t.Error("it is taken")
	}
}
