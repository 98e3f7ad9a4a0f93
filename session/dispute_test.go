package session_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestPeerThatWasSentAnotherInputIsNotBlamed(t *testing.T) {
	const truth, lie = 0xe7, 0xe3
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	a.Input = func(seat kernel.Seat, tick kernel.Tick) uint16 {
		if seat == 2 && tick >= 50 {
			return truth
		}
		return 0
	}
	honest := []*player{a.Join(1), a.Join(2)}
	joinEditing(a, 3, func(p *player, to peer.ID, data []byte) []byte {
		if to != 1 || packet.KindOf(data) != packet.KindSync {
			return data
		}
		return editSync(p.LinkTo(to), data, func(sync *packet.Sync) {
			sync.Span = bytes.ReplaceAll(sync.Span, []byte{truth}, []byte{lie})
		})
	})
	a.Until(5*time.Second, func(p *player) bool { return p.Err != nil })

	const whose = "for peer 3's seat 2, peer 1 reported one input, and peers 2 and 3 another"
	for _, p := range honest {
		testkit.WantError(t, p.Err, "tick 50", whose)
		e, _ := errors.AsType[*session.DesyncError](p.Err)
		r := testkit.Must(desync.Bisect(a.Game, e.Capture))
		if r.Kind != desync.InputsDiffered || len(r.Suspects) > 0 || !strings.Contains(r.Finding, whose) {
			t.Errorf("peer %d suspects %v: %v", p.ID, r.Suspects, r)
		}
	}
}
