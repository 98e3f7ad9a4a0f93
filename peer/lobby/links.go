package lobby

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// links keeps QUIC and ICE in step with a room's members. It is the match's transport.
type links struct {
	mesh     *ice.Mesh
	endpoint *quicnet.Endpoint
	socket   atomic.Pointer[socket] // to the lobby, for the tunnel; nil while that is out of reach
	// direct says that the match has a dedicated server, which its native clients dial at its public address. detoured says that this
	// client has had to look for another path to it.
	direct   bool
	detoured atomic.Bool
	paths    map[peer.ID]ice.Member // what the mesh was last told; under the room's lock

	mu sync.Mutex
	// linked holds the members that the endpoint knows. played holds each player of the match as it entered that, this one too.
	linked, played map[peer.ID]protocol.Member
}

// view is a room as one member's links see it.
type view struct {
	room            *protocol.Room
	self            *protocol.Member // nil until the room lists it
	generation      uint32
	online, started bool
	server          peer.ID // of the match, or the one to be; None among peers
	socket          *socket // nil while the server is out of reach
}

func newLinks(r *Room) (*links, error) {
	l := &links{paths: map[peer.ID]ice.Member{}, linked: map[peer.ID]protocol.Member{}, played: map[peer.ID]protocol.Member{}}
	l.direct = r.room.Dedicated && !ice.InBrowser
	config := ice.Config{
		Self: r.welcome.Self, RelayOnly: r.config.RelayOnly, Loopback: r.config.loopback(), Net: r.config.network,
		Servers: r.servers,
		Send:    r.signal,
		Tunnel:  l.tunnel,
	}
	var err error
	if l.direct {
		config.Socket, err = openDirectSocket(r.config)
		if err != nil {
			return nil, fmt.Errorf("lobby: opening a socket for the dedicated server: %w", err)
		}
	}
	l.mesh = ice.New(config)
	l.endpoint, err = quicnet.Listen(quicnet.Config{Self: r.welcome.Self, Identity: r.config.Identity, Conn: l.mesh})
	if err != nil {
		_ = l.mesh.Close()
		return nil, fmt.Errorf("lobby: starting the match's transport: %w", err)
	}
	return l, nil
}

func (l *links) tunnel(to peer.ID, packet []byte) {
	if s := l.socket.Load(); s != nil {
		s.sendPacket(to, packet)
	}
}

// update follows a change in the room. It does nothing for a member that has not changed.
func (l *links) update(v view) {
	l.socket.Store(v.socket)
	if v.self == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropDeparted(v)
	for i := range v.room.Members {
		m := &v.room.Members[i]
		if _, noted := l.played[m.Peer]; !noted && v.started && m.Plays() && m.Match != 0 && m.Match == v.self.Match {
			l.played[m.Peer] = *m
		}
		// The clients of a dedicated server have no way to each other.
		if m != v.self && (!v.room.Dedicated || v.self.Peer == v.server || m.Peer == v.server) {
			l.follow(m, v)
		}
	}
}

func (l *links) dropDeparted(v view) {
	listed := make(map[peer.ID]*protocol.Member, len(v.room.Members))
	for i := range v.room.Members {
		listed[v.room.Members[i].Peer] = &v.room.Members[i]
	}
	for id, old := range l.linked {
		if m := listed[id]; m != nil && m.Fingerprint == old.Fingerprint {
			continue
		}
		// The room forgets a spectator who loses the server. It may go on watching, unless its ID or key is needed.
		needed := slices.ContainsFunc(v.room.Members, func(m protocol.Member) bool { return m.Peer == id || m.Fingerprint == old.Fingerprint })
		banned := old.Watches() && slices.Contains(v.room.Bans, old.Fingerprint)
		if status, _ := l.endpoint.Status(id); status.State != quicnet.Up || needed || banned || !v.started {
			l.drop(id)
		} else {
			l.setPath(&old, ice.Member{Mine: v.generation, Theirs: old.Generation, Lazy: true, Spectator: true, Browser: old.Browser})
		}
	}
}

// cut ends the links to members who have been kicked.
func (l *links) cut(ids []peer.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if _, known := l.linked[id]; known {
			l.drop(id)
		}
	}
}

func (l *links) drop(id peer.ID) {
	l.endpoint.RemovePeer(id)
	l.mesh.Remove(id)
	delete(l.linked, id)
	delete(l.paths, id)
}

func (l *links) follow(m *protocol.Member, v view) {
	if _, known := l.linked[m.Peer]; !known {
		if err := l.endpoint.AddPeer(peerOf(m)); err != nil {
			return
		}
	}
	l.linked[m.Peer] = *m
	l.setPath(m, v.pathTo(m))
}

func peerOf(m *protocol.Member) quicnet.Peer {
	return quicnet.Peer{ID: m.Peer, Fingerprint: quicnet.Fingerprint(m.Fingerprint)}
}

func (l *links) setPath(m *protocol.Member, path ice.Member) {
	if old, set := l.paths[m.Peer]; set && old == path {
		return
	}
	l.paths[m.Peer] = path
	p := peerOf(m)
	l.mesh.Set(m.Peer, path, func() { l.dial(p) })
}

// pathTo says whether and how to look for a path to a member.
func (v *view) pathTo(m *protocol.Member) ice.Member {
	sameMatch := m.Match == v.self.Match
	signals := sameMatch && v.started
	if !v.started {
		signals = sameMatch && m.Match == 0 && m.Early && v.self.Early
	}
	serves := v.self.Peer == v.server
	backup := v.room.Dedicated && !m.Browser && !ice.InBrowser
	return ice.Member{
		Mine: v.generation, Theirs: m.Generation,
		Online: v.online && m.Online && signals, Left: m.Left || v.started && !sameMatch,
		Lazy: !v.needs(m) || backup, Spectator: m.Watches() || serves, Client: serves,
		Browser: m.Browser, Tunnel: v.socket != nil && v.socket.tunnels, Backup: backup,
	}
}

// needs reports whether the link to a member is made at once. Any other is made when there is something to send: spectators form a
// tree, and the clients of a server speak to each other only if one takes over.
func (v *view) needs(m *protocol.Member) bool {
	bothPlay := v.self.Plays() && m.Plays()
	if v.server == peer.None {
		return bothPlay
	}
	withServer := m.Peer == v.server || v.self.Peer == v.server
	return withServer && (bothPlay || v.started)
}

// dial is called once there is a path, because a handshake that began sooner would back off. A path works both ways, so
// only the end with the lower ID dials.
func (l *links) dial(p quicnet.Peer) {
	status, known := l.endpoint.Status(p.ID)
	recovered := l.direct && !l.detoured.Load() && status.State == quicnet.Up
	if !known || recovered || l.Self() > p.ID {
		return
	}
	l.detoured.Store(l.direct)
	p.Addr = ice.Addr(p.ID)
	_ = l.endpoint.AddPeer(p) // fails only once the room is closed or the member replaced
}

// want says that there is something to send to a member. On the way to a dedicated server, watchServer decides that.
func (l *links) want(id peer.ID) {
	if !l.direct || l.detoured.Load() {
		l.mesh.Want(id)
	}
}

// member returns a member that the endpoint knows.
func (l *links) member(id peer.ID) (m protocol.Member, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m, known = l.linked[id]
	return m, known
}

// players returns all who have had seats, in the order of their IDs.
func (l *links) players() []protocol.Member {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.played), func(a, b protocol.Member) int { return cmp.Compare(a.Peer, b.Peer) })
}

// Identify gives a player's account or else its key, and its name, so that a saved game knows its players.
func (l *links) Identify(id peer.ID) peer.Identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch m, known := l.played[id]; {
	case !known:
		return peer.Identity{}
	case m.Account.ID != "":
		return peer.Identity{Key: "account " + m.Account.ID, Name: m.Name}
	default:
		return peer.Identity{Key: m.Fingerprint.String(), Name: m.Name}
	}
}

func (l *links) Self() peer.ID { return l.endpoint.Self() }

func (l *links) Send(to peer.ID, lane peer.Lane, data []byte) error {
	l.want(to)
	return l.endpoint.Send(to, lane, data)
}

func (l *links) Receive() (peer.Message, bool) { return l.endpoint.Receive() }
