package layout

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type card struct {
	Back uint8
	Face uint8 `isotick:"secret"`
}

type ship struct {
	Seat    kernel.Seat `isotick:"seat"`
	Pos     fixed.Vec2  `isotick:"pos,step=1/32"`
	Heading uint16      `isotick:"angle=8"`
	Life    uint8       `isotick:"cut"`
	Dice    kernel.Rand `isotick:"owner"`
}

type harbour struct {
	Rand  kernel.SecretRand
	Chart []byte `isotick:"const"`
	Cache []byte `isotick:"-"`
	Piles struct{ Draw, Discard []card }
	Last  *struct{ Won, Lost card }
	Hands [2][]uint8         `isotick:"seats,owner"`
	Ships kernel.Table[ship] `isotick:"predict"`
}

func TestExposureListsEverySavedField(t *testing.T) {
	const want = `harbour.Rand                  nobody
harbour.Piles.Draw            everyone                             exact
harbour.Piles.Draw[].Face     nobody
harbour.Piles.Discard         everyone                             exact
harbour.Piles.Discard[].Face  nobody
harbour.Last                  everyone                             exact
harbour.Last[].Won.Face       nobody
harbour.Last[].Lost.Face      nobody
harbour.Hands[]               its seat and allies                  exact, predicted by its seat
harbour.Ships[].Seat          whoever sees it                      exact, names the owner, predicted by its seat
harbour.Ships[].Pos           whoever sees it                      in steps of 0.03125, predicted by its seat
harbour.Ships[].Heading       whoever sees it                      in 8 bits of a turn, predicted by its seat
harbour.Ships[].Life          whoever sees it                      exact, cuts, predicted by its seat
harbour.Ships[].Dice          its seat and allies, if they see it  exact, predicted by its seat
`
	if got := testkit.Must(Of[harbour]()).Exposure(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func digestOf[S any](events ...*Event) uint64 { return testkit.Must(Of[S]()).Digest(events) }

func TestDigestDiffersWithEachTagThatChangesTheWire(t *testing.T) {
	type seatAnd[T any] struct {
		owned
		Rest T
	}
	type coarse struct {
		F int32 `isotick:"step=2"`
	}
	type coarser struct {
		F int32 `isotick:"step=3"`
	}
	type cut struct {
		F int32 `isotick:"cut"`
	}
	first, second := testkit.Must(OfEvent[plain[int8]]()), testkit.Must(OfEvent[plain[int16]]())
	seen := map[uint64]int{}
	for i, digest := range []uint64{
		digestOf[inTable[seatAnd[plain[int32]]]](),
		digestOf[inTable[seatAnd[asSecret[int32]]]](),
		digestOf[inTable[seatAnd[asOwner[int32]]]](),
		digestOf[inTable[seatAnd[asAngle[int32]]]](),
		digestOf[inTable[seatAnd[coarse]]](),
		digestOf[inTable[seatAnd[coarser]]](),
		digestOf[inTable[seatAnd[cut]]](),
		digestOf[asPredict[kernel.Table[seatAnd[plain[int32]]]]](),
		digestOf[plain[[]plain[[2]card]]](),
		digestOf[plain[[2]int8]](),
		digestOf[asSeats[[2]int8]](),
		digestOf[plain[[2]int8]](first),
		digestOf[plain[[2]int8]](second),
		digestOf[plain[[2]int8]](first, second),
		digestOf[plain[[2]int8]](second, first),
	} {
		if earlier, taken := seen[digest]; taken {
			t.Errorf("builds %d and %d have one digest", earlier, i)
		}
		seen[digest] = i
	}
}

func TestDigestIgnoresWhatOnlyTheServerReads(t *testing.T) {
	if digestOf[inTable[asPos[fixed.Vec2]]]() != digestOf[inTable[plain[fixed.Vec2]]]() {
		t.Error("the tag pos changes it")
	}
}
