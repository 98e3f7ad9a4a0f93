package hosted_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// underWay starts the server and a client for each owner, and plays for a second.
func (v *venue) underWay(o hosted.ServerOptions) (server *machine, clients []*machine) {
	v.T.Helper()
	server = v.serve(o)
	clients = v.joinOwners()
	v.until(10*time.Second, "all play", allPlay(clients...))
	v.Run(time.Second)
	return server, clients
}

func allPlay(machines ...*machine) func() bool {
	return func() bool { return !slices.ContainsFunc(machines, func(m *machine) bool { return !m.playing() }) }
}

func allDone(machines ...*machine) func() bool {
	return func() bool { return !slices.ContainsFunc(machines, func(m *machine) bool { return !m.Done() }) }
}

// wantEnd runs until a machine's session ends, and checks the kind and the text of its error.
func (v *venue) wantEnd(m *machine, limit time.Duration, kind error, parts ...string) {
	v.T.Helper()
	v.until(limit, "the session has ended", func() bool { return m.Err != nil })
	if kind != nil && !errors.Is(m.Err, kind) {
		v.T.Errorf("peer %d got the error %q, and not one of the kind %q", m.ID, m.Err, kind)
	}
	testkit.WantError(v.T, m.Err, parts...)
}

// outage cuts a client off from the server for a while.
func (v *venue) outage(id peer.ID, span time.Duration) {
	v.Net.Cut(id, serverID)
	v.Net.Cut(serverID, id)
	v.Run(span)
	v.Net.Heal(id, serverID)
	v.Net.Heal(serverID, id)
}

// crash ends a machine's process, and loses what was on its way.
func (v *venue) crash(m *machine) {
	m.Stopped = true
	v.Net.Restart(m.ID)
}

// wantSteady plays on, and fails the test unless every input is in time and each client shows the ticks at an even pace.
func (v *venue) wantSteady(server *machine, span time.Duration, clients ...*machine) {
	v.T.Helper()
	before := serverStats(server)
	period := time.Duration(float64(time.Second) / float64(v.Game.TickRate) / server.Speed())
	longest, first := map[*machine]kernel.Tick{}, map[*machine]kernel.Tick{}
	for _, c := range clients {
		last := c.Tick()
		first[c] = last
		c.After = func() { longest[c], last = max(longest[c], c.Tick()-last), c.Tick() }
	}
	v.Run(span)
	for _, c := range clients {
		c.After = nil
		perFrame, due := kernel.Tick(c.Frame/period), kernel.Tick(span/period)
		if ran := c.Tick() - first[c]; c.Err != nil || longest[c] > 2*perFrame+2 || ran < due*9/10-perFrame {
			v.T.Errorf("peer %d ran %d of %d ticks, up to %d in a frame; it is %v, with the error %v", c.ID, ran, due, longest[c], c.Progress(), c.Err)
		}
	}
	if after := serverStats(server); after.Replaced > before.Replaced || after.Inputs == before.Inputs {
		v.T.Errorf("%d of %d inputs were late", after.Replaced-before.Replaced, after.Inputs-before.Inputs)
	}
}

// wantOne returns the only notice of a kind that a machine has had.
func wantOne(t testing.TB, m *machine, kind session.NoticeKind) session.Notice {
	t.Helper()
	told := m.Told(kind)
	if len(told) != 1 {
		t.Fatalf("peer %d had %d notices of kind %d among %v", m.ID, len(told), kind, m.Seen)
	}
	return told[0]
}

// freshTicks returns the ticks on which a seat was fresh.
func freshTicks(m *machine, seat int) (ticks []kernel.Tick) {
	for _, p := range m.Played {
		if p.Fresh.Has(seat) {
			ticks = append(ticks, p.Tick)
		}
	}
	return ticks
}

// nextInputs returns a Shoot that makes commands of the next so many inputs.
func nextInputs(count, cargo int) func(kernel.Tick) (int, bool) {
	return func(kernel.Tick) (int, bool) {
		count--
		return cargo, count >= 0
	}
}

func stillSticks(kernel.Seat, kernel.Tick) uint16 { return 0 }

func watchOnly(s *setup) { s.Input = nil }

func keepAsking(s *setup) { s.Reunite = true }

// keepNoTicks saves the memory and the time of a crowd's OnConfirm.
func keepNoTicks(s *setup) { s.OnConfirm = nil }

func claim(wanted ...kernel.Seat) func(*setup) { return func(s *setup) { s.Claim = wanted } }
