package view_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// stick is held in one of eight directions, or not at all.
type stick struct{ X, Y int8 }

// runner is a seat's body. Seat 0's is towed by seat 1's stick as well, so that its own peer mispredicts it.
type runner struct {
	Pos      fixed.Vec2 `isotick:"step=1/32"`
	Untagged fixed.Vec2 // the same, which a replica's client neither interpolates nor smooths
	Heading  fixed.Q32  `isotick:"angle=12"`
}

type race struct {
	Runners [2]runner `isotick:"seats"`
	// Fly follows no input, so it is never corrected. It stands, darts and turns at random on every tick.
	Fly fixed.Vec2
}

// looseHit and strictHit are the same blow, which lands on seat 1's runner twice a second.
type (
	looseHit struct {
		Victim kernel.Seat
		At     fixed.Vec2 `isotick:"loose"`
	}
	strictHit struct {
		Victim kernel.Seat
		At     fixed.Vec2
	}
)

const runSpeed = 4 * fixed.One // a tick

var raceGame = kernel.Game[race, stick]{
	Name: "race", Version: "1", TickRate: 60,
	Init: func(*race, kernel.Match) error { return nil },
	Step: func(s *race, f *kernel.Frame[stick]) {
		for seat, in := range f.Inputs {
			r := &s.Runners[seat]
			r.Pos = r.Pos.Add(in.direction().Scale(runSpeed))
			if seat == 0 {
				r.Pos = r.Pos.Add(f.Inputs[1].direction().Scale(runSpeed / 2))
			}
			r.Untagged = r.Pos
			r.Heading = fixed.Vec2{X: fixed.One}.Rotate(r.Heading + fixed.Q32(in.X)*fixed.One/10).Angle()
		}
		s.Fly = s.Fly.Add(stickOf(arena.Noise(1, 0, f.Tick)).direction())
		if f.Tick%30 == 29 {
			kernel.Emit(f, looseHit{1, s.Runners[1].Pos})
			kernel.Emit(f, strictHit{1, s.Runners[1].Pos})
		}
	},
}

func (in stick) direction() fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromInt(int(in.X)), Y: fixed.FromInt(int(in.Y))}.Normalize()
}

func stickOf(noise uint64) stick { return stick{int8(noise%3) - 1, int8(noise/3%3) - 1} }

// restless moves each stick three times a second.
func restless(seat kernel.Seat, t kernel.Tick) stick {
	return stickOf(uint64(arena.Held(1, 20)(seat, t)))
}

// steady never moves a stick, so every prediction is right.
func steady(kernel.Seat, kernel.Tick) stick { return stick{} }

const raceServer peer.ID = 3

// raceLink has a round trip of 100 ms.
var raceLink = netsim.Link{Latency: 50 * time.Millisecond, Jitter: 5 * time.Millisecond, Loss: 0.01}

type (
	raceArena = arena.Arena[race, stick]
	racer     = arena.Peer[race, stick]
)

// startRace begins a match of two players in one of predictingModes, and returns seat 0's peer.
func startRace(t *testing.T, mode string, input func(kernel.Seat, kernel.Tick) stick) (*raceArena, *racer) {
	a := arena.New(t, 1, raceGame, arena.With(rollback.New[race, stick], rollback.Options{}), raceLink, 1, 2)
	a.Input = input
	switch mode {
	case "RunAhead":
		a.Mode = arena.With(rollback.New[race, stick], rollback.Options{Delay: 2, RunAhead: 2, Sparse: true})
	case "hosted":
		a.Mode = arena.With(hosted.Serve[race, stick], hosted.ServerOptions{})
		a.Join(raceServer)
		a.Mode = arena.With(hosted.Join[race, stick], hosted.Options{Server: raceServer})
		a.Config = session.Config[race, stick]{MatchID: a.Config.MatchID}
	}
	first := a.Join(1)
	a.Join(2)
	a.Reach(60, 5*time.Second)
	return a, first
}
