package session_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestWrongConfigNamesTheField(t *testing.T) {
	for _, c := range []struct {
		field  string
		change func(*setup)
	}{
		{"Config.Input", func(s *setup) { s.Input = nil }},
		{"Config.Owners", func(s *setup) { s.Owners = s.Owners[:1] }},
		{"Config.Owners", func(s *setup) { s.Owners = []peer.ID{peer.None, peer.None} }},
		{"Config.Owners names 9", func(s *setup) { s.Match.Seats, s.Owners = 9, arena.Owners(9) }},
		{"Seats", func(s *setup) { s.Match.Seats = 0 }},
		{"Seats", func(s *setup) { s.Match.Seats = 1 << 30 }},
		{"Config.MaxInput", func(s *setup) { s.MaxInput = -1 }},
		{"Config.MaxInput", func(s *setup) { s.MaxInput = 1 }},
		{"Config.MaxInput", func(s *setup) { s.MaxInput = 1 << 30 }},
		{"Config.Resume", func(s *setup) { s.Resume = []byte("not a snapshot") }},
		{"TickRate", func(s *setup) { s.Game.TickRate = 0 }},
		{"Step", func(s *setup) { s.Game.Step = nil }},
		{"Options.Delay", func(s *setup) { s.Mode = rolling(rollback.Options{Delay: -1}) }},
		{"Options.Window", func(s *setup) { s.Mode = rolling(rollback.Options{Window: 1000}) }},
		{"Options.MaxDelay", func(s *setup) { s.Mode = rolling(rollback.Options{Delay: 4, MaxDelay: 2}) }},
	} {
		s := setup{Game: arena.Counting(0), Mode: plain, Config: session.Config[tally, uint16]{
			Match: kernel.Match{Seats: 2}, Owners: arena.Owners(2), Transport: netsim.New(1, near).Endpoint(1), Input: arena.Held(1, 1),
		}}
		c.change(&s)
		_, err := s.Mode(s.Game, s.Config)
		testkit.WantError(t, err, c.field)
	}
}

func TestMismatchSaysWhatDiffers(t *testing.T) {
	for want, change := range map[string]func(*setup){
		"name":          func(s *setup) { s.Game.Name = "other" },
		"version":       func(s *setup) { s.Game.Version = "2" },
		"tick rate":     func(s *setup) { s.Game.TickRate = 30 },
		"Match.Seed":    func(s *setup) { s.Match.Seed++ },
		"Match.Options": func(s *setup) { s.Match.Options = []byte{1} },
		"Config.Owners": func(s *setup) { s.Owners = []peer.ID{3, 2, 1} },
		"first state":   func(s *setup) { s.Game.Init = func(s *tally, _ kernel.Match) error { s.Sum = 99; return nil } },
	} {
		a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 30 * ms, Loss: 0.3}, 1, 2, 3)
		a.Join(1)
		a.Join(2, change)
		a.Join(3)
		a.Run(3 * time.Second)
		for _, p := range a.Peers {
			testkit.WantError(t, p.Err, want)
			if !errors.Is(p.Err, session.ErrMismatch) || len(p.Ticks) > 0 {
				t.Errorf("%s: peer %d played %d ticks and has the error %v", want, p.ID, len(p.Ticks), p.Err)
			}
		}
	}
}

type withData[T any] struct {
	Value T
	Data  *int32 `isotick:"const"`
}

// updaterOf returns the Update of a new session whose state holds a T and const data.
func updaterOf[T any](t *testing.T, end peer.Transport, data int32) func(time.Time) error {
	t.Helper()
	s, err := rollback.New(kernel.Game[withData[T], bool]{
		Name: "data", Version: "1", TickRate: 60,
		Init: func(s *withData[T], _ kernel.Match) error { s.Data = &data; return nil },
		Step: func(*withData[T], *kernel.Frame[bool]) {},
	}, session.Config[withData[T], bool]{
		Match: kernel.Match{Seats: 2}, Owners: arena.Owners(2), Transport: end, Input: func(kernel.Seat, kernel.Tick) bool { return false },
	}, rollback.Options{})
	testkit.OK(t, err)
	return s.Update
}

func TestMismatchOfSchemaAndConstData(t *testing.T) {
	for want, other := range map[string]func(peer.Transport) func(time.Time) error{
		"schema":     func(end peer.Transport) func(time.Time) error { return updaterOf[uint32](t, end, 1) },
		"const data": func(end peer.Transport) func(time.Time) error { return updaterOf[int32](t, end, 2) },
	} {
		net := netsim.New(1, near)
		one, two := updaterOf[int32](t, net.Endpoint(1), 1), other(net.Endpoint(2))
		for range 30 {
			_ = one(net.Now())
			_ = two(net.Now())
			net.Advance(arena.Frame)
		}
		testkit.WantError(t, one(net.Now()), "peer 2", want)
		testkit.WantError(t, two(net.Now()), "peer 1", want)
	}
}
