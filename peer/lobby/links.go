package lobby

import (
	"fmt"
	"slices"
	"sync"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// links keeps QUIC and ICE in step with a room's members. It is the match's transport.
type links struct {
	mesh      *ice.Mesh
	endpoint  *quicnet.Endpoint
	owners    []peer.ID
	spectator bool
	known     map[peer.ID]protocol.Member // under the room's lock

	mu         sync.Mutex
	identities map[peer.ID]peer.Identity // of all who have been members since the start
}

func newLinks(r *Room) (*links, error) {
	mesh := ice.New(ice.Config{
		Self: r.welcome.Self, RelayOnly: r.config.RelayOnly, Loopback: r.config.loopback(), Net: r.config.network,
		Servers: r.servers,
		Send:    r.signal,
	})
	endpoint, err := quicnet.Listen(quicnet.Config{Self: r.welcome.Self, Identity: r.config.Identity, Conn: mesh})
	if err != nil {
		_ = mesh.Close()
		return nil, fmt.Errorf("lobby: starting the match's transport: %w", err)
	}
	spectator := !slices.Contains(r.start.Owners, r.welcome.Self)
	return &links{
		mesh: mesh, endpoint: endpoint, owners: r.start.Owners, spectator: spectator,
		known: map[peer.ID]protocol.Member{}, identities: map[peer.ID]peer.Identity{},
	}, nil
}

// update follows a change in the room's members. generation and online are this member's own.
func (l *links) update(members []protocol.Member, generation uint32, online bool) {
	l.dropDeparted(members, generation)
	l.addCurrent(members, generation, online)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range members {
		l.identities[m.Peer] = peer.Identity{Key: quicnet.Fingerprint(m.Fingerprint).String(), Name: m.Name}
	}
}

// Identify gives a member's key and name, so that a saved game knows its players.
func (l *links) Identify(id peer.ID) peer.Identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.identities[id]
}

func (l *links) dropDeparted(members []protocol.Member, generation uint32) {
	for id, old := range l.known {
		if slices.ContainsFunc(members, func(m protocol.Member) bool { return m.Peer == id && m.Fingerprint == old.Fingerprint }) {
			continue
		}
		// The room forgets a spectator who loses the server. It may go on watching, unless its ID or key is needed.
		needed := slices.ContainsFunc(members, func(m protocol.Member) bool { return m.Peer == id || m.Fingerprint == old.Fingerprint })
		if status, _ := l.endpoint.Status(id); status.State == quicnet.Up && !needed {
			l.mesh.Set(id, ice.Member{Mine: generation, Theirs: old.Generation, Lazy: true, Spectator: true}, nil)
			continue
		}
		l.endpoint.RemovePeer(id)
		l.mesh.Remove(id)
		delete(l.known, id)
	}
}

func (l *links) addCurrent(members []protocol.Member, generation uint32, online bool) {
	for _, m := range members {
		if m.Peer == l.Self() {
			continue
		}
		p := quicnet.Peer{ID: m.Peer, Fingerprint: quicnet.Fingerprint(m.Fingerprint)}
		if _, known := l.known[m.Peer]; !known {
			if err := l.endpoint.AddPeer(p); err != nil {
				continue
			}
		}
		l.known[m.Peer] = m
		l.mesh.Set(m.Peer, ice.Member{
			Mine: generation, Theirs: m.Generation, Online: online && m.Online, Left: m.Left,
			Lazy: l.isLazy(m.Peer), Spectator: m.Seat == protocol.Spectating,
		}, func() { l.dial(p) })
	}
}

// isLazy reports whether the link to a member is made only when there is something to send. Spectators form a tree,
// which needs few of the possible links.
func (l *links) isLazy(id peer.ID) bool { return l.spectator || !slices.Contains(l.owners, id) }

// dial is called once there is a path, because a handshake that began sooner would back off. A path works both ways, so
// only the end with the lower ID dials.
func (l *links) dial(p quicnet.Peer) {
	if _, known := l.endpoint.Status(p.ID); known && l.Self() < p.ID {
		p.Addr = ice.Addr(p.ID)
		_ = l.endpoint.AddPeer(p) // fails only once the room is closed or the member replaced
	}
}

func (l *links) Self() peer.ID { return l.endpoint.Self() }

func (l *links) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if l.isLazy(to) {
		l.mesh.Want(to)
	}
	return l.endpoint.Send(to, lane, data)
}

func (l *links) Receive() (peer.Message, bool) { return l.endpoint.Receive() }
