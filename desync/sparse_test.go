package desync_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// pool does not save next. Its LoadState either leaves that field alone, or clears it.
type pool struct {
	next   uint8
	clears bool
}

func (p *pool) AppendState(b []byte) []byte { return b }

func (p *pool) LoadState([]byte) error {
	if p.clears {
		p.next = 0
	}
	return nil
}

type colony struct {
	Sum  uint16
	Pool pool
	Gold int32
}

// spawnRules are ways to use the forgotten field. Peers that have loaded a snapshot on tick 90 or so then differ.
var spawnRules = map[string]func(*colony, kernel.Tick){
	"set once and read once": func(s *colony, t kernel.Tick) {
		if t == 5 {
			s.Pool.next = 1
		}
		if t == 180 {
			s.Gold += int32(s.Pool.next)
		}
	},
	"counted and read once": func(s *colony, t kernel.Tick) {
		s.Pool.next++
		if t == 180 {
			s.Gold += int32(s.Pool.next)
		}
	},
	"read alike before it is read differently": func(s *colony, t kernel.Tick) {
		s.Pool.next++
		if t == 178 {
			s.Gold += int32(min(s.Pool.next/50, 1))
		}
		if t == 180 {
			s.Gold += int32(s.Pool.next)
		}
	},
	"counted and always read": func(s *colony, _ kernel.Tick) {
		s.Pool.next++
		s.Gold += int32(s.Pool.next)
	},
}

func colonyGame(clears bool, spawn func(*colony, kernel.Tick)) kernel.Game[colony, uint16] {
	return kernel.Game[colony, uint16]{
		Name: "colony", TickRate: 60,
		Init: func(s *colony, _ kernel.Match) error { s.Pool.clears = clears; return nil },
		Step: func(s *colony, f *frame) {
			f.Mark("move")
			s.Sum += f.Inputs[0] + f.Inputs[1]
			f.Mark("spawn")
			spawn(s, f.Tick)
			f.Mark("score")
		},
	}
}

// rejoinToDesync has the second peer leave and return, and gives the captures that the peers then get.
func rejoinToDesync(t *testing.T, g kernel.Game[colony, uint16], mode arena.Mode[colony, uint16]) (all []*desync.Capture) {
	a := arena.New(t, 1, g, mode, netsim.Link{Latency: 30 * time.Millisecond}, 1, 2)
	a.Input = arena.Held(1, 6)
	two := a.JoinAll()[1]
	a.Run(time.Second)
	_ = two.Close() // it records nothing, so closing cannot fail
	a.Run(500 * time.Millisecond)
	a.Join(2, func(s *arena.Setup[colony, uint16]) { s.Late = true })
	a.Run(4 * time.Second)
	for _, p := range a.Peers {
		if e, ok := errors.AsType[*session.DesyncError](p.Err); ok {
			all = append(all, readBack(e.Capture))
		}
	}
	if len(all) == 0 {
		t.Fatal("there was no desync")
	}
	return all
}

func TestFieldThatAppendStateForgetsIsDiagnosedWithAndWithoutSparse(t *testing.T) {
	ways := map[string]arena.Mode[colony, uint16]{
		"lockstep":        arena.With(lockstep.New[colony, uint16], lockstep.Options{}),
		"sparse lockstep": arena.With(lockstep.New[colony, uint16], lockstep.Options{Sparse: true}),
		"sparse rollback": arena.With(rollback.New[colony, uint16], rollback.Options{Sparse: true}),
	}
	for way, mode := range ways {
		for rule, spawn := range spawnRules {
			for _, clears := range []bool{false, true} {
				t.Run(fmt.Sprint(way, ", ", rule, ", ", clears), func(t *testing.T) {
					g := colonyGame(clears, spawn)
					for _, c := range rejoinToDesync(t, g, mode) {
						r := bisect(g, c)
						onlyGold := len(r.Fields) == 1 && r.Fields[0].Path == "Gold"
						followerAlone := len(r.Peers) == 1
						innocentNamed := slices.ContainsFunc(r.Systems, func(system string) bool { return system != "spawn" })
						saysWhy := strings.Contains(r.Finding, "a field that AppendState leaves out")
						if r.Kind != desync.OutsideSnapshot || !saysWhy || innocentNamed || !onlyGold && !followerAlone {
							t.Errorf("%s\n%v", verdict(r), r)
						}
					}
				})
			}
		}
	}
}

func TestSparsePeerGetsItsStateBackFromAWarmRerun(t *testing.T) {
	g := colonyGame(false, spawnRules["set once and read once"])
	c := rejoinToDesync(t, g, arena.With(lockstep.New[colony, uint16], lockstep.Options{Sparse: true}))[0]
	r := bisect(g, c)
	wantVerdict(t, r, "180 outside the snapshot[Gold] [spawn] true [1]")
	if r.FieldsTick != r.Tick || len(r.Lacks) > 0 {
		t.Error(r)
	}
}
