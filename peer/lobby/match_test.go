package lobby_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type total struct{ Sum uint64 }

var sum = kernel.Game[total, uint8]{
	Name: "sum", Version: "1", TickRate: 60, MaxSeats: 200,
	Init: func(s *total, m kernel.Match) error {
		s.Sum = m.Seed
		return nil
	},
	Step: func(s *total, f *kernel.Frame[uint8]) {
		for _, in := range f.Inputs {
			s.Sum = s.Sum*31 + uint64(in)
		}
	},
}

type player struct {
	*session.Session[total, uint8]
	confirmed map[kernel.Tick]total
	last      kernel.Tick
	inputs    int
}

func play(t *testing.T, c *lobby.Connection, changes ...func(*session.Config[total, uint8])) *player {
	p := &player{confirmed: map[kernel.Tick]total{}}
	config := session.Config[total, uint8]{
		Input: func(seat kernel.Seat, tick kernel.Tick) uint8 {
			p.inputs++
			return uint8(tick/3) + uint8(seat)
		},
		OnConfirm: func(f *kernel.Frame[uint8], after *total) { p.confirmed[f.Tick], p.last = *after, f.Tick },
	}
	for _, change := range changes {
		change(&config)
	}
	lobby.Configure(&config, c)
	var err error
	switch {
	case c.Netcode != lobby.Hosted:
		p.Session, err = rollback.New(sum, config, rollback.Options{})
	case c.Serves():
		p.Session, err = hosted.Serve(sum, config, hosted.ServerOptions{})
	default:
		p.Session, err = hosted.Join(sum, config, hosted.Options{Server: c.Server})
	}
	testkit.OK(t, err)
	return p
}

func run(t *testing.T, what string, players []*player, done func() bool) {
	t.Helper()
	testkit.Eventually(t, what, func() bool {
		for _, p := range players {
			testkit.OK(t, p.Update(time.Now()))
		}
		return done()
	})
}

// agree plays until all have confirmed 20 more ticks, and compares their states.
func agree(t *testing.T, players ...*player) {
	t.Helper()
	goal := players[0].last + 20
	run(t, "20 confirmed ticks", players, func() bool {
		return !slices.ContainsFunc(players, func(p *player) bool { return p.last < goal || len(p.confirmed) < 20 })
	})
	tick := players[0].last
	for _, p := range players {
		tick = min(tick, p.last)
	}
	for i, p := range players {
		if got, ok := p.confirmed[tick]; !ok || got != players[0].confirmed[tick] {
			t.Fatalf("at tick %d member %d has %v and the first %v", tick, i, got, players[0].confirmed[tick])
		}
		if slices.Contains(p.Owners(), 0) {
			t.Fatalf("member %d plays with an empty seat: %v", i, p.Owners())
		}
	}
}

// arrive joins a running match while the others play on.
func arrive(t *testing.T, config lobby.Config, others ...*player) (c *lobby.Connection) {
	t.Helper()
	ctx, joined := bounded(t), make(chan error, 1)
	go func() {
		var err error
		c, err = lobby.Join(ctx, config)
		joined <- err
	}()
	run(t, "the newcomer's links", others, func() bool { return len(joined) > 0 })
	testkit.OK(t, <-joined)
	t.Cleanup(func() { _ = c.Close() })
	if !c.Late {
		t.Error("Late is false")
	}
	return c
}

func TestAMatchOutlivesTheServer(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, kill := in.serve()
		c := connect(t, config, config)
		one, two := play(t, c[0]), play(t, c[1])
		agree(t, one, two)
		kill()
		run(t, "both to notice", []*player{one, two}, func() bool {
			return errors.Is(c[0].Room.State().Err, lobby.ErrServer) && errors.Is(c[1].Room.State().Err, lobby.ErrServer)
		})
		for range 6 {
			agree(t, one, two)
		}
	})
}

func TestSpectatorsEnterAfterAPlayerHasLostTheServer(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		c := connect(t, config, config)
		one, two := play(t, c[0]), play(t, c[1])
		agree(t, one, two)
		before := c[0].Room.Generation()
		c[0].Room.HangUp()
		run(t, "its return", []*player{one, two}, func() bool { return c[0].Room.Generation() > before })

		config.Spectate = true
		first, second := arrive(t, config, one, two), arrive(t, config, one, two)
		watcher := play(t, first)
		agree(t, one, two, watcher)
		if watcher.inputs != 0 || first.Path(c[0].Transport.Self()) != lobby.Direct {
			t.Errorf("the spectator gave %d inputs, and has path %v", watcher.inputs, first.Path(c[0].Transport.Self()))
		}
		if path := first.Path(second.Transport.Self()); path != lobby.NoPath {
			t.Errorf("spectators that have not spoken have path %v", path)
		}
		talk(t, second, first, lobby.Direct)
	})
}

func TestAPlayerReturns(t *testing.T) {
	for leaver, name := range []string{"the first", "the last"} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) { testReturn(t, in, leaver) })
		})
	}
}

func testReturn(t *testing.T, in *internet, leaver int) {
	stranger, _ := in.serve()
	configs := []lobby.Config{stranger, stranger}
	configs[leaver].Identity = quicnet.NewIdentity()
	c := connect(t, configs...)
	gone, stays := play(t, c[leaver]), play(t, c[1-leaver])
	agree(t, stays, gone)
	testkit.OK(t, c[leaver].Close()) // the session says no goodbye

	if _, err := lobby.Join(bounded(t), stranger); !errors.Is(err, lobby.ErrFull) {
		t.Fatalf("a stranger got %v", err)
	}
	again := arrive(t, configs[leaver], stays)
	if again.Transport.Self() != c[leaver].Transport.Self() || again.MatchID != c[leaver].MatchID {
		t.Fatalf("came back as peer %d of match %d", again.Transport.Self(), again.MatchID)
	}
	back := play(t, again)
	run(t, "its first input", []*player{stays, back}, func() bool { return back.inputs > 0 })
	agree(t, stays, back)
	if _, ok := back.confirmed[1]; ok {
		t.Error("it began the match anew")
	}
}

func TestNobodyWaitsForAPlayerWhoSaidGoodbye(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		config.Seats = 3
		returner := config
		returner.Identity = quicnet.NewIdentity()
		rooms := seat(t, returner, config)
		began := time.Now()
		gone := seat(t, config.On(in.machine(in.root, "203.0.113.9")))[0]
		for gone.State().Stage < lobby.Connecting {
			time.Sleep(time.Microsecond)
		}
		testkit.OK(t, gone.Close())
		testkit.Must(rooms[0].Wait(bounded(t)))
		testkit.OK(t, rooms[1].Close())

		_, err := lobby.Join(bounded(t), returner) // while its first process is still connected
		if !errors.Is(err, lobby.ErrNoPath) || time.Since(began) > 10*time.Second {
			t.Errorf("after %v, a return to nobody got %v", time.Since(began), err)
		}
	})
}
