package lobby

import (
	"context"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/internal/traverse"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// links keeps QUIC and ICE in step with a room's members. It is the match's transport.
type links struct {
	mesh      *traverse.Mesh
	endpoint  *quicnet.Endpoint
	spectator bool
	known     map[peer.ID]signal.Member // under the room's lock
}

func newLinks(r *Room) (*links, error) {
	mesh := traverse.New(traverse.Config{
		Self: r.welcome.Self, RelayOnly: r.config.RelayOnly, Loopback: r.config.loopback(), Net: r.config.network,
		Servers: r.servers,
		Send:    func(ctx context.Context, s signal.Signal) error { return r.send(ctx, signal.Request{Signal: &s}) },
	})
	endpoint, err := quicnet.Listen(quicnet.Config{Self: r.welcome.Self, Identity: r.config.Identity, Conn: mesh})
	if err != nil {
		_ = mesh.Close()
		return nil, fmt.Errorf("lobby: starting the match's transport: %w", err)
	}
	return &links{mesh, endpoint, !slices.Contains(r.start.Owners, r.welcome.Self), map[peer.ID]signal.Member{}}, nil
}

func (l *links) update(members []signal.Member, generation uint32, online bool) {
	for id, old := range l.known {
		if slices.ContainsFunc(members, func(m signal.Member) bool { return m.Peer == id && m.Fingerprint == old.Fingerprint }) {
			continue
		}
		// The room forgets a spectator who loses the server. It may go on watching, unless its ID or key is needed.
		needed := slices.ContainsFunc(members, func(m signal.Member) bool { return m.Peer == id || m.Fingerprint == old.Fingerprint })
		if status, _ := l.endpoint.Status(id); status.State == quicnet.Up && !needed {
			l.mesh.Set(id, traverse.Member{Mine: generation, Theirs: old.Generation}, nil)
			continue
		}
		l.endpoint.RemovePeer(id)
		l.mesh.Remove(id)
		delete(l.known, id)
	}
	for _, m := range members {
		p := quicnet.Peer{ID: m.Peer, Fingerprint: m.Fingerprint}
		if _, ok := l.known[m.Peer]; !ok && (m.Peer == l.Self() || l.endpoint.AddPeer(p) != nil) {
			continue
		}
		l.known[m.Peer] = m
		l.mesh.Set(m.Peer, traverse.Member{
			Mine: generation, Theirs: m.Generation, Online: online && m.Online,
			// An audience forms a tree, and needs few of its possible links.
			Lazy: l.spectator && m.Seat == signal.Spectating,
		}, func() { l.dial(p) })
	}
}

// dial waits for a path, so that no handshake backs off for want of one. A path works both ways, so one end is enough.
func (l *links) dial(p quicnet.Peer) {
	if _, known := l.endpoint.Status(p.ID); known && l.Self() < p.ID {
		p.Addr = traverse.Addr(p.ID)
		_ = l.endpoint.AddPeer(p) // fails only once the room is closed or the member replaced
	}
}

func (l *links) Self() peer.ID { return l.endpoint.Self() }

func (l *links) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if l.spectator {
		l.mesh.Want(to)
	}
	return l.endpoint.Send(to, lane, data)
}

func (l *links) Receive() (peer.Message, bool) { return l.endpoint.Receive() }
