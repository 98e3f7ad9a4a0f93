package portable

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

// arrivals is the state of a game that counts the new owners of its seats.
type arrivals struct{ Owners [3]int32 }

var arrivalsGame = kernel.Game[arrivals, uint8]{
	Name: "arrivals", Version: "1", TickRate: 60,
	Init: func(*arrivals, kernel.Match) error { return nil },
	Step: func(s *arrivals, f *kernel.Frame[uint8]) {
		for seat := range s.Owners {
			if f.Fresh(kernel.Seat(seat)) {
				s.Owners[seat]++
			}
		}
	},
}

// desyncOnArrival returns the capture of a match whose second peer counts a late joiner twice.
func desyncOnArrival(t *testing.T) []byte {
	mode := arena.With(rollback.New[arrivals, uint8], rollback.Options{})
	a := arena.New(t, 1, arrivalsGame, mode, netsim.Link{Latency: 30 * time.Millisecond}, 1, 2, peer.None)
	a.Input = func(kernel.Seat, kernel.Tick) uint8 { return 0 }
	a.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	var captured bytes.Buffer
	first := a.Join(1, func(s *arena.Setup[arrivals, uint8]) {
		s.OnDesync = func(c *desync.Capture) { testkit.Must(c.WriteTo(&captured)) }
	})
	a.Join(2, func(s *arena.Setup[arrivals, uint8]) {
		s.Game.Step = func(state *arrivals, f *kernel.Frame[uint8]) {
			arrivalsGame.Step(state, f)
			if f.Fresh(2) {
				state.Owners[2]++
			}
		}
	})
	a.Run(time.Second)
	a.Join(3, func(s *arena.Setup[arrivals, uint8]) { s.Claim = []kernel.Seat{2} })
	a.Try(20*time.Second, func() bool { return first.Err != nil })
	return captured.Bytes()
}

// A re-run matches peer 1 only if the capture says that the seat had a new owner on the bad tick.
func TestACaptureOfFormat2KeepsItsNewOwners(t *testing.T) {
	file := golden(t, "arrivals.capture", func() []byte { return desyncOnArrival(t) })
	if !bytes.HasPrefix(file, []byte("ISOTCAPT\x02")) {
		t.Fatalf("the file begins with %q", file[:9])
	}
	r := testkit.Must(desync.Bisect(arrivalsGame, testkit.Must(desync.ReadCapture(bytes.NewReader(file)))))
	if r.Kind != desync.PeerDiffers || fmt.Sprint(r.Suspects) != "[2]" || len(r.Fields) != 1 || r.Fields[0].Path != "Owners[2]" {
		t.Errorf("it reports\n%v", r)
	}
}
