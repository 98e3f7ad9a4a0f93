package layout

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestAPagedIsRefusedWhereTheClientsWouldNeedDifferentContents(t *testing.T) {
	type cells = kernel.Paged[uint8]
	const cause = "on or in a kernel.Paged, which goes to everyone alike"
	refused[asOwner[cells]](t, "asOwner.F is tagged owner", cause)
	refused[asSeats[cells]](t, "asSeats.F is tagged", cause)
	refused[asPredict[cells]](t, "asPredict.F is tagged", cause)
	refused[plain[kernel.Paged[private]]](t, "plain.F[].Gold is tagged", cause)
	refused[plain[kernel.Paged[[2]owned]]](t, "plain.F[][].Seat is tagged", cause)
	refused[plain[kernel.Paged[asPos[[2]int32]]]](t, "plain.F[].F is tagged", cause)
	refused[asSeats[[2]cells]](t, "asSeats.F[] is a kernel.Paged in a row", "move it")
	refused[asSeats[[2][99]plain[cells]]](t, "is a kernel.Paged in a row")
	refused[plain[kernel.Paged[plain[kernel.Rand]]]](t, "plain.F[].F is a kernel.Rand")
	refused[plain[kernel.Paged[asSecret[int8]]]](t, "plain.F is a kernel.Paged whose elements are wholly secret")
	refused[plain[kernel.Paged[kernel.SecretRand]]](t, "wholly secret")
	refused[plain[kernel.Paged[[maxNumbers + 1]uint8]]](t, "make the elements smaller")
}

func TestTheExposureAndTheDigestCoverAPaged(t *testing.T) {
	type cell struct {
		Height int16 `isotick:"step=2"`
		Ore    uint8 `isotick:"secret"`
		Luck   kernel.SecretRand
	}
	type state struct {
		Floors [2]kernel.Paged[uint8]
		Map    struct{ Cells kernel.Paged[cell] }
		Fog    [2]asSecret[kernel.Paged[bool]] `isotick:"seats"`
	}
	want := `
state.Floors[]            everyone  exact, by changed pages
state.Floors[][]          everyone  exact, by changed pages
state.Map.Cells           everyone  exact, by changed pages
state.Map.Cells[].Height  everyone  exact, by changed pages
state.Map.Cells[].Ore     nobody
state.Map.Cells[].Luck    nobody
state.Fog[].F             nobody
`
	if got := testkit.Must(Of[state]()).Exposure(); got != strings.TrimPrefix(want, "\n") {
		t.Errorf("the exposure is\n%s", got)
	}
	type open struct{ Height, Ore uint8 }
	type hidden struct {
		Height uint8
		Ore    uint8 `isotick:"secret"`
	}
	if testkit.Must(Of[plain[kernel.Paged[open]]]()).Digest(nil) == testkit.Must(Of[plain[kernel.Paged[hidden]]]()).Digest(nil) {
		t.Error("the digest misses a secret tag in an element")
	}
}

func TestEachPagedOfALongArrayIsSent(t *testing.T) {
	l := testkit.Must(Of[plain[[100]kernel.Paged[uint8]]]())
	if len(l.Paged) != 100 || l.Paged[99].Name != "F[99]" {
		t.Errorf("%d are sent", len(l.Paged))
	}
}
