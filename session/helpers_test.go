package session_test

import (
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

type (
	tally  = arena.Tally
	player = arena.Peer[tally, uint16]
	setup  = arena.Setup[tally, uint16]
	field  = arena.Arena[tally, uint16]
)

const ms = time.Millisecond

var (
	plain = rolling(rollback.Options{})
	near  = netsim.Link{Latency: 30 * ms}
)

func rolling(o rollback.Options) arena.Mode[tally, uint16] {
	return arena.With(rollback.New[tally, uint16], o)
}

func done(p *player) bool { return p.Done() }

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			t.Errorf("the error %v does not say %q", err, w)
		}
	}
}

func cut(a *field, x, y peer.ID) (heal func()) {
	a.Net.Cut(x, y)
	a.Net.Cut(y, x)
	return func() {
		a.Net.Heal(x, y)
		a.Net.Heal(y, x)
	}
}

// plant makes one peer's step go wrong on a tick.
func plant(tick kernel.Tick) func(*setup) {
	return func(s *setup) {
		step := s.Game.Step
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			if step(s, f); f.Tick == tick {
				s.Ticks += 1000
			}
		}
	}
}
