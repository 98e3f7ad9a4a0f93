package hosted_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// brittle can be hashed and copied during a tick, and cannot be saved while its server sends.
type brittle struct{ sending *bool }

func (b *brittle) AppendState(data []byte) []byte {
	if b.sending != nil && *b.sending {
		panic("it cannot be saved")
	}
	return data
}

func (b *brittle) LoadState([]byte) error { return nil }

// sendWatcher says whether a session has got to the sending in its Update.
type sendWatcher struct {
	peer.Transport
	sending *bool
}

func (w sendWatcher) Send(to peer.ID, lane peer.Lane, data []byte) error {
	*w.sending = true
	return w.Transport.Send(to, lane, data)
}

func (w sendWatcher) Receive() (peer.Message, bool) {
	*w.sending = false
	return w.Transport.Receive()
}

func TestStateThatCannotBeSavedCostsTheJoinerAndNotTheMatch(t *testing.T) {
	game := kernel.Game[brittle, uint16]{
		Name: "brittle", Version: "1", TickRate: 60,
		Init: func(*brittle, kernel.Match) error { return nil },
		Step: func(*brittle, *kernel.Frame[uint16]) {},
	}
	a := arena.New(t, 1, game, arena.With(hosted.Serve[brittle, uint16], hosted.ServerOptions{}), usualLink, peer.None)
	sending := new(bool)
	server := a.Join(serverID, func(s *arena.Setup[brittle, uint16]) {
		s.Transport = sendWatcher{s.Transport, sending}
		s.Game.Init = func(b *brittle, _ kernel.Match) error {
			b.sending = sending
			return nil
		}
	})
	a.Run(5 * time.Second)
	a.Mode = arena.With(hosted.Join[brittle, uint16], hosted.Options{Server: serverID})
	spectator := a.Join(1)
	a.Run(2 * time.Second)
	testkit.WantError(t, spectator.Err, "cannot save its state")
	if server.Err != nil || server.Confirmed() < 400 {
		t.Errorf("the server is on tick %d, with the error %v", server.Confirmed(), server.Err)
	}
}
