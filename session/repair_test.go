package session_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestRepair(t *testing.T) {
	for name, c := range map[string]struct {
		peers         int
		wrong, source peer.ID
		tick          kernel.Tick
	}{
		"the majority wins":          {3, 1, 2, 100},
		"the lowest ID breaks a tie": {2, 2, 1, 100},
		"even if it is wrong":        {2, 1, 1, 100},
		"on the first tick":          {4, 3, 1, 0},
		"on the last tick":           {3, 3, 1, 299},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, 3, rough, c.peers, func(t *testing.T, a *field) {
				captures, files := 0, make([]bytes.Buffer, c.peers)
				a.Game, a.Config.Repairs, a.Config.OnDesync = arena.Counting(300), 1, func(*desync.Capture) { captures++ }
				for i, id := range a.Config.Owners {
					a.Join(id, recording(&files[i]), func(s *setup) {
						if id == c.wrong {
							plant(c.tick)(s)
						}
					})
				}
				ps := a.Peers
				a.Join(9, func(s *setup) { s.OnDesync = nil })
				a.Until(30*time.Second, done)
				for _, p := range a.Peers {
					if err := p.VerifyCalls(); err != nil || p.Hash() != ps[0].Hash() || (p.State().Ticks == 300) != (c.wrong != c.source) {
						t.Errorf("peer %d ends with %+v: %v", p.ID, p.State(), err)
					}
				}
				for i, p := range ps {
					if told := p.Told(session.Repaired); len(told) != 1 || told[0].Tick != c.tick || told[0].Peer != c.source || len(p.Ticks) != 300 || captures != c.peers {
						t.Errorf("peer %d was told %v, and saw %d ticks; there are %d captures", p.ID, told, len(p.Ticks), captures)
					}
					if repairs := verifies(t, a, p, &files[i]).Info().Repairs; !slices.Equal(repairs, []kernel.Tick{c.tick}) {
						t.Errorf("peer %d's replay has the repairs %v", p.ID, repairs)
					}
				}
			})
		})
	}
}

func TestRepairUndoesAFalseEnd(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Config.Repairs = 1
		var file bytes.Buffer
		a.Join(1)
		a.Join(2)
		three := a.Join(3, recording(&file), func(s *setup) { s.Game = arena.Counting(50) })
		a.Reach(200, 6*time.Second)
		verifies(t, a, three, &file)
	})
}

func TestRepairsRunOut(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Config.Repairs = 2
		a.Join(1)
		a.Join(2, plant(50), plant(52))
		a.Join(3, plant(200))
		a.Until(10*time.Second, failed)
		for _, p := range a.Peers {
			var e *session.DesyncError
			if !errors.As(p.Err, &e) || e.Tick != 200 || len(p.Told(session.Repaired)) != 2 {
				t.Errorf("peer %d has the error %v, and was told %v", p.ID, p.Err, p.Seen)
			}
		}
	})
}
