package quicnet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// A ticket is [sealed] with the address and fingerprint of its first server. Its body is:
//
//	text     the game; a text is a uvarint length and then its bytes
//	text     the token
//	uint16   the first server's ID
//	then for each successor:
//	uint16   its ID
//	32 bytes its fingerprint
//	text     its address
var ticketKind = sealKind{scheme: "isotick-host://", article: "a", noun: "ticket", longest: 16 << 10}

// The limits of a ticket.
const (
	maxTicketServers = 9    // the first, and eight successors
	MaxTicketText    = 1024 // bytes in its game, and in its token

	maxTicketAddress = 262 // the longest host name, and a port
)

// Ticket is all that a stranger needs to join a hosted match, as one line of text. Unlike an [Invitation] it is the same
// for everyone, and each holder brings a key of its own.
//
// Only [Ticket.Encode] gives the text. Printed or logged in any other way, a ticket leaves out its token.
type Ticket struct {
	// Game names what is played, so that a program with several games can choose.
	Game string
	// Servers holds the server and then its successors, in order. The endpoint of each must be open: see [Endpoint.Open].
	Servers []Server
	// Token is a secret for the server to check, or empty.
	Token string `json:"-"`
}

// Server is a peer that serves a match, or may come to.
type Server struct {
	ID          peer.ID
	Fingerprint Fingerprint
	Address     string // as host:port
}

// Peer looks the address up, and returns the server as [Endpoint.AddPeer] takes it.
func (s Server) Peer() (Peer, error) {
	addr, err := net.ResolveUDPAddr("udp", s.Address)
	if err != nil {
		return Peer{}, fmt.Errorf("quicnet: the address of peer %d: %w", s.ID, err)
	}
	return Peer{ID: s.ID, Fingerprint: s.Fingerprint, Addr: addr}, nil
}

// IDs returns the IDs of the servers. A client gives them to session.Config.Sources, so that it finds the match whichever of
// them serves it by then.
func (t Ticket) IDs() []peer.ID {
	ids := make([]peer.ID, len(t.Servers))
	for i, s := range t.Servers {
		ids[i] = s.ID
	}
	return ids
}

// String names the game and the first server, and never the token.
func (t Ticket) String() string {
	if len(t.Servers) == 0 {
		return fmt.Sprintf("%q with no server", t.Game)
	}
	return fmt.Sprintf("%q at %s", t.Game, t.Servers[0].Address)
}

// GoString keeps the token out of %#v.
func (t Ticket) GoString() string {
	return fmt.Sprintf("quicnet.Ticket{Game:%q, Servers:%#v}", t.Game, t.Servers)
}

// LogValue implements [slog.LogValuer].
func (t Ticket) LogValue() slog.Value { return slog.StringValue(t.String()) }

func (t Ticket) check() error {
	switch {
	case len(t.Servers) == 0 || len(t.Servers) > maxTicketServers:
		return fmt.Errorf("quicnet: the ticket has %d servers; give it 1 to %d", len(t.Servers), maxTicketServers)
	case len(t.Game) > MaxTicketText || len(t.Token) > MaxTicketText:
		return fmt.Errorf("quicnet: the ticket's game has %d bytes and its token %d; the limit for each is %d", len(t.Game), len(t.Token), MaxTicketText)
	}
	for i, s := range t.Servers {
		repeats := func(other Server) bool { return other.ID == s.ID || other.Fingerprint == s.Fingerprint }
		switch {
		case len(s.Address) > maxTicketAddress:
			return fmt.Errorf("quicnet: the address of peer %d has %d bytes, and the limit is %d", s.ID, len(s.Address), maxTicketAddress)
		case s.ID == peer.None || s.Fingerprint == Fingerprint{} || slices.ContainsFunc(t.Servers[:i], repeats):
			return fmt.Errorf("quicnet: the server at %q needs an ID and a key that no other server of the ticket has", s.Address)
		}
		if err := checkAddress(s.Address); err != nil {
			return fmt.Errorf("quicnet: %w; give the address that the clients should dial", err)
		}
	}
	return nil
}

// Encode returns the text to give to the players. Whoever has it has the token.
func (t Ticket) Encode() (string, error) {
	if err := t.check(); err != nil {
		return "", err
	}
	first := t.Servers[0]
	body := wire.AppendBytes(nil, t.Game)
	body = wire.AppendBytes(body, t.Token)
	body = binary.LittleEndian.AppendUint16(body, uint16(first.ID))
	for _, s := range t.Servers[1:] {
		body = binary.LittleEndian.AppendUint16(body, uint16(s.ID))
		body = append(body, s.Fingerprint[:]...)
		body = wire.AppendBytes(body, s.Address)
	}
	return ticketKind.format(sealed{first.Address, first.Fingerprint, body}), nil
}

// ParseTicket reads what [Ticket.Encode] wrote, in either case, and with any spaces, line breaks and quotes that a chat has
// added. Its errors quote nothing of the text.
func ParseTicket(text string) (Ticket, error) {
	opened, err := ticketKind.parse(text)
	if err != nil {
		return Ticket{}, err
	}
	r := wire.NewReader(opened.body)
	var t Ticket
	t.Game = r.Text(MaxTicketText)
	t.Token = r.Text(MaxTicketText)
	t.Servers = []Server{{ID: peer.ID(r.Uint16()), Fingerprint: opened.fingerprint, Address: opened.address}}
	for r.Len() > 0 && r.Err() == nil {
		successor := Server{ID: peer.ID(r.Uint16())}
		copy(successor.Fingerprint[:], r.Take(len(successor.Fingerprint)))
		successor.Address = r.Text(maxTicketAddress)
		t.Servers = append(t.Servers, successor)
	}
	if r.Err() != nil || t.check() != nil {
		return Ticket{}, ticketKind.damaged()
	}
	return t, nil
}

// firstTurn is how long each server of a ticket gets to answer. It doubles with each round, for the sake of slow links.
const firstTurn = time.Second

// Dial is [Dial] for the ticket's servers, which it asks in turn until ctx ends or the first of them refuses. It returns the
// endpoint, with all the servers added as peers, and the ID of the one that answered. With a Config.Conn only the first is asked.
func (t Ticket) Dial(ctx context.Context, config Config) (*Endpoint, peer.ID, error) {
	if err := t.check(); err != nil {
		return nil, peer.None, err
	}
	// One server whose name does not resolve must not keep a client from the others.
	var servers []Peer
	var unresolved error
	for _, s := range t.Servers {
		server, err := s.Peer()
		unresolved = errors.Join(unresolved, err)
		if err == nil {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 {
		return nil, peer.None, unresolved
	}
	e, answered, err := dialAny(ctx, config.reachingAll(servers), servers)
	if err != nil {
		return nil, peer.None, errors.Join(err, unresolved)
	}
	for _, server := range servers {
		if err := e.AddPeer(server); err != nil {
			return nil, peer.None, errors.Join(err, e.Close())
		}
	}
	return e, answered, nil
}

// reachingAll is reaching for several servers. A socket on loopback would reach only those that are there too.
func (c Config) reachingAll(servers []Peer) Config {
	for _, server := range servers {
		if addr, isUDP := server.Addr.(*net.UDPAddr); isUDP && !addr.IP.IsLoopback() {
			return c.reaching(addr)
		}
	}
	return c
}

func dialAny(ctx context.Context, config Config, servers []Peer) (*Endpoint, peer.ID, error) {
	// A Dial that fails closes its socket, so a Conn is good for one.
	if len(servers) == 1 || config.Conn != nil {
		return Dial(ctx, config, servers[0].Addr, servers[0].Fingerprint)
	}
	problems := make([]error, len(servers))
	for turn := firstTurn; ctx.Err() == nil; turn = min(2*turn, handshakeTimeout) {
		for i, server := range servers {
			limited, cancel := context.WithTimeout(ctx, turn)
			e, id, err := Dial(limited, config, server.Addr, server.Fingerprint)
			cancel()
			// A successor that does not serve yet refuses every stranger, so its refusal is not final.
			if err == nil || i == 0 && errors.Is(err, ErrRefused) {
				return e, id, err
			}
			if ctx.Err() == nil || problems[i] == nil {
				problems[i] = err
			}
		}
		sleep(ctx, redialEvery)
	}
	return nil, peer.None, errors.Join(append(problems, ctx.Err())...)
}
