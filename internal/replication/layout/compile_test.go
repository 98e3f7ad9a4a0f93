package layout

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// brain saves itself.
type brain struct{ thought byte }

func (b *brain) AppendState(data []byte) []byte { return append(data, b.thought) }

func (b *brain) LoadState(data []byte) error {
	b.thought = data[0]
	return nil
}

type owned struct {
	Seat kernel.Seat `isotick:"seat"`
}

type private struct {
	Gold int32 `isotick:"owner"`
}

// These hold a type under a tag.
type (
	plain[T any]   struct{ F T }
	inTable[T any] struct{ F kernel.Table[T] }
	asOwner[T any] struct {
		F T `isotick:"owner"`
	}
	asSeat[T any] struct {
		F T `isotick:"seat"`
	}
	asSeats[T any] struct {
		F T `isotick:"seats"`
	}
	asPredict[T any] struct {
		F T `isotick:"predict"`
	}
	asPos[T any] struct {
		F T `isotick:"pos"`
	}
	asAngle[T any] struct {
		F T `isotick:"angle=8"`
	}
	asSecret[T any] struct {
		F T `isotick:"secret"`
	}
)

func refused[S any](t *testing.T, parts ...string) {
	t.Helper()
	_, err := Of[S]()
	testkit.WantError(t, err, parts...)
}

func TestEachRefusalNamesTheFieldAndTheRemedy(t *testing.T) {
	refused[plain[float64]](t, "float64")
	refused[inTable[private]](t, "inTable.F[] has a field tagged owner", `isotick:"seat"`)
	refused[asPredict[kernel.Table[int32]]](t, "asPredict.F[] is in a table tagged predict", `isotick:"seat"`)
	refused[asPredict[int32]](t, "asPredict.F is tagged predict and is no kernel.Table")
	refused[asPredict[[2]int32]](t, "asPredict.F is tagged predict and is no kernel.Table")
	refused[inTable[inTable[int32]]](t, "inTable.F[].F is a table", "move it up")
	refused[asSeats[[]asSeats[[]int32]]](t, "asSeats.F[].F is a table, or is tagged seats, inside")
	refused[asOwner[int32]](t, "asOwner.F is tagged owner and belongs to no seat", `isotick:"seats,owner"`)
	refused[asSeats[map[int8]int8]](t, "asSeats.F is tagged seats and is neither a slice nor an array")
	refused[inTable[asAngle[int64]]](t, "inTable.F[].F is tagged as an angle", "fixed.Q32")
	refused[inTable[asAngle[int]]](t, "is tagged as an angle")
}

func TestSeatAndPosAreForOneFieldOfTheRightType(t *testing.T) {
	refused[inTable[asSeat[bool]]](t, "inTable.F[].F is tagged seat", "one integer field")
	refused[inTable[asSeat[string]]](t, "is tagged seat")
	refused[inTable[[2]owned]](t, "inTable.F[][].Seat is tagged seat")
	refused[inTable[asPos[fixed.Q32]]](t, "inTable.F[].F is tagged pos", "fixed.Vec2")
	refused[inTable[[2]asPos[fixed.Vec2]]](t, "is tagged pos")
}

func TestWhatWouldLeakIsRefusedAtAnyDepth(t *testing.T) {
	refused[plain[kernel.Rand]](t, "plain.F is a kernel.Rand", "kernel.SecretRand")
	refused[kernel.Rand](t, "Rand is a kernel.Rand")
	refused[inTable[kernel.Rand]](t, "inTable.F[] is a kernel.Rand")
	refused[asSeats[[]kernel.Rand]](t, "asSeats.F[] is a kernel.Rand")
	refused[plain[map[int8][]*plain[kernel.Rand]]](t, "plain.F[][][].F is a kernel.Rand")
	refused[plain[[100]kernel.Rand]](t, "is a kernel.Rand")
	refused[plain[brain]](t, "plain.F saves itself", `isotick:"secret"`)
	refused[plain[[]brain]](t, "plain.F[] saves itself")
	refused[plain[[]private]](t, "plain.F[].Gold is a table, or is tagged seats, predict or owner, beneath a slice")
	refused[plain[*kernel.Table[int32]]](t, "plain.F[] is a table", "sent as a whole")
}

func TestAnEventIsRefusedAsAnEntityIs(t *testing.T) {
	_, err := OfEvent[private]()
	testkit.WantError(t, err, "private has a field tagged owner")
	_, err = OfEvent[asSeats[[2]int8]]()
	testkit.WantError(t, err, "asSeats.F is a table, or is tagged seats, inside an entity, a row or an event")
	_, err = OfEvent[plain[kernel.Rand]]()
	testkit.WantError(t, err, "plain.F is a kernel.Rand")
}

func sendsNothing[S any](t *testing.T) {
	t.Helper()
	l, err := Of[S]()
	if err != nil {
		t.Errorf("%T is refused: %v", *new(S), err)
		return
	}
	for _, table := range l.Tables {
		isValue := func(lane Lane) bool { return lane.Rows == nil }
		if slices.ContainsFunc(table.Lanes, isValue) || len(table.Blobs) > 0 {
			t.Errorf("%T sends %v", *new(S), table.Fields)
		}
	}
}

func TestSecretsAreInNoRecord(t *testing.T) {
	sendsNothing[asSecret[brain]](t)
	sendsNothing[asSecret[kernel.Rand]](t)
	sendsNothing[asSecret[kernel.Table[private]]](t)
	sendsNothing[inTable[asSecret[asPos[fixed.Vec2]]]](t)
}

func TestASecretRandIsSecretWhereverItStands(t *testing.T) {
	sendsNothing[plain[kernel.SecretRand]](t)
	sendsNothing[asSeats[[]kernel.SecretRand]](t)
	sendsNothing[inTable[kernel.SecretRand]](t)
	sendsNothing[plain[[4]kernel.SecretRand]](t)
	sendsNothing[plain[[]kernel.SecretRand]](t)
	sendsNothing[plain[*kernel.SecretRand]](t)
}

func TestEachTableOfAnArrayMayBePredicted(t *testing.T) {
	l, err := Of[asPredict[[2]kernel.Table[owned]]]()
	testkit.OK(t, err)
	if len(l.Tables) != 3 || l.Tables[2].Name != "F[1]" || !l.Tables[1].Predict || !l.Tables[2].Predict {
		t.Errorf("it has %d tables, and the last is %+v", len(l.Tables), l.Tables[len(l.Tables)-1])
	}
}

func TestWhatIsNotSentDoesNotMakeAnArrayLong(t *testing.T) {
	type limb struct {
		Angle fixed.Q32                  `isotick:"angle=8"`
		Past  kernel.History[fixed.Vec2] `isotick:"secret"`
	}
	limbs := testkit.Must(Of[inTable[[4]limb]]()).Tables[1]
	if limbs.Smooth != 4 || len(limbs.Blobs) > 0 {
		t.Errorf("%d angles are interpolated, and there are %d blobs", limbs.Smooth, len(limbs.Blobs))
	}
}

func TestAnArrayIsABlobOnceItIsLong(t *testing.T) {
	short, long := testkit.Must(Of[[maxUnrolled]int8]()).Tables[0], testkit.Must(Of[[maxUnrolled + 1]int8]()).Tables[0]
	if len(short.Lanes) != maxUnrolled || len(long.Lanes) != 0 || len(long.Blobs) != 1 {
		t.Errorf("they have %d and %d lanes", len(short.Lanes), len(long.Lanes))
	}
}
