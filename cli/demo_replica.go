package cli

import (
	"cmp"
	"io"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// joinReplicaDemo starts the server of a replicated demo, or one of its clients.
func (g GameOf[S, I]) joinReplicaDemo(plan demoPlan, transport peer.Transport, record io.Writer) (botPeer, error) {
	if transport.Self() != plan.server() {
		return g.joinReplica(session.Config[S, I]{Transport: transport}, replica.Options{Server: plan.server()}, true, plan.ask.Seed)
	}
	config := session.Config[S, I]{
		Match: plan.match, Owners: plan.owners, Transport: transport, Clock: time.Now,
		Record: record, KeyframeInterval: plan.keyframes,
	}
	// A demo has nobody to keep its seed from. A server refuses only 0, which is the seed that the clients have.
	s, err := replica.Serve(g.rules, *g.replication, config, replica.ServerOptions{Seed: cmp.Or(plan.match.Seed, 1)})
	if err != nil {
		return nil, err
	}
	server, err := g.newBotSession(s, plan.names)
	return &timedPeer{botPeer: server}, err
}

// timedPeer adds up the time that a peer's updates take. All peers of a demo share a thread, so its speed says little about one.
type timedPeer struct {
	botPeer
	busy time.Duration
}

func (p *timedPeer) Update(now time.Time) error {
	start := time.Now()
	err := p.botPeer.Update(now)
	p.busy += time.Since(start)
	return err
}
