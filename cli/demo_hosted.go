package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// server returns the ID of a demo's server, which comes after the players and owns no seat. A mesh has none.
func (p demoPlan) server() peer.ID {
	if !p.mode.hasServer() {
		return peer.None
	}
	return peer.ID(p.match.Seats + 1)
}

// peers returns the number of peers, with the server if there is one.
func (p demoPlan) peers() int { return max(p.match.Seats, int(p.server())) }

// recorders returns the peers that leave a replay. A hosted match may have a thousand clients, so there it is the server and
// the first two, of which one may have the planted bug. The clients of a replicated match have nothing to record.
func (p demoPlan) recorders() []peer.ID {
	switch p.mode {
	case Hosted:
		return append(slices.Clone(p.owners[:min(len(p.owners), int(buggyPeer))]), p.server())
	case Replica:
		return []peer.ID{p.server()}
	}
	return p.owners
}

// joinHostedDemo starts the server of a hosted demo, or one of its clients.
func (g GameOf[S, I]) joinHostedDemo(plan demoPlan, transport peer.Transport, record io.Writer) (botPeer, error) {
	self := transport.Self()
	if self != plan.server() {
		config := session.Config[S, I]{Transport: transport, Record: record, KeyframeInterval: plan.keyframes}
		options := hosted.Options{Server: plan.server(), Lockstep: !plan.predicts}
		return g.joinServer(config, options, true, plan.names, plan.bug)
	}
	config := session.Config[S, I]{
		Match: plan.match, Owners: plan.owners, Transport: transport, Clock: time.Now,
		Record: record, KeyframeInterval: plan.keyframes,
	}
	s, err := hosted.Serve(g.rules, config, hosted.ServerOptions{})
	if err != nil {
		return nil, err
	}
	return g.newBotSession(s, plan.names)
}

// joinServer starts a client of a hosted match. If it plays, a bot takes whichever seat the server gives it.
func (g GameOf[S, I]) joinServer(config session.Config[S, I], options hosted.Options, plays bool, names []string, bug *plantedBug) (botPeer, error) {
	client := &botSession[S, I]{describe: g.setup.Status}
	if plays {
		g.seatBot(&config, func() *S { return client.State() }, func() uint64 { return client.Match().Seed })
	}
	self := config.Transport.Self()
	config.OnDesync = func(c *desync.Capture) {
		if bug.cure(self, c) {
			return
		}
		if client.desynced == nil {
			client.desynced = c
		}
	}
	var err error
	client.Session, err = hosted.Join(g.rulesOf(self, bug), config, options)
	if err != nil {
		return nil, err
	}
	return client, beginListing(client.Session, names)
}

// checkReloads fails a demo in which a client has desynced with no bug planted. The server would reload it and play on.
func checkReloads(p botPeer) error {
	for _, n := range p.Notices() {
		if n.Kind == session.Repaired && p.firstCapture() != nil {
			return &session.DesyncError{Tick: n.Tick, Capture: p.firstCapture()}
		}
	}
	return nil
}

// serverStatus is the progress line of a demo with a server.
func serverStatus(tick kernel.Tick, s *session.ServerStats) string {
	return fmt.Sprintf("tick %d, %d players, %s of inputs late", tick, s.Players, percentText(s.Replaced, s.Inputs))
}

func percentText(part, whole int64) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}
