package quicnet

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// An invitation is [sealed] with the host's address and fingerprint. Its body is:
//
//	2 uint16   the host's ID and the guest's
//	16 bytes   the secret from which the guest's key comes
//	...        the note
var invitationKind = sealKind{scheme: "isotick://", article: "an", noun: "invitation", longest: 8 * MaxNote}

// MaxNote is the most bytes in an invitation's note.
const MaxNote = 1024

// Invitation lets one guest join a host by its address, with no server. It holds the host's fingerprint and a key for the
// guest, so whoever has its text can be that guest: send it privately.
type Invitation struct {
	Address     string // of the host, as host:port
	Fingerprint Fingerprint
	Host, Guest peer.ID
	Note        []byte // for the game, such as the match's settings

	secret [16]byte
}

// Invite adds a peer with a new key, and returns what that peer needs in order to dial in. address is the host:port at
// which the guest reaches this endpoint; if it is empty, it is the one that the endpoint listens on.
func (e *Endpoint) Invite(guest peer.ID, address string, note []byte) (Invitation, error) {
	v := Invitation{
		Address: cmp.Or(address, e.Addr().String()), Fingerprint: e.config.Identity.Fingerprint(),
		Host: e.Self(), Guest: guest, Note: bytes.Clone(note),
	}
	if err := checkAddress(v.Address); err != nil {
		return Invitation{}, fmt.Errorf("quicnet: %w; give Invite the address that the guest should dial", err)
	}
	if len(note) > MaxNote {
		return Invitation{}, fmt.Errorf("quicnet: the note has %d bytes and the limit is %d", len(note), MaxNote)
	}
	_, _ = rand.Read(v.secret[:]) // it never fails
	if err := e.AddPeer(v.Peer()); err != nil {
		return Invitation{}, err
	}
	return v, nil
}

func checkAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !validHost(host) || !validPort(port) {
		return fmt.Errorf("%q is not a host and port that can be dialed", address)
	}
	return nil
}

func validHost(host string) bool {
	breaksURL := func(r rune) bool { return r <= ' ' || r > '~' || r == '/' }
	return host != "" && !net.ParseIP(host).IsUnspecified() && !strings.ContainsFunc(host, breaksURL)
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n != 0
}

func (v Invitation) identity() Identity {
	seed := sha256.Sum256(append([]byte("isotick invitation "), v.secret[:]...))
	return Identity(identity.FromSeed(seed))
}

// String returns the text to send to the guest. It holds a secret.
func (v Invitation) String() string {
	body := binary.LittleEndian.AppendUint16(nil, uint16(v.Host))
	body = binary.LittleEndian.AppendUint16(body, uint16(v.Guest))
	body = append(body, v.secret[:]...)
	body = append(body, v.Note...)
	return invitationKind.format(sealed{v.Address, v.Fingerprint, body})
}

// MarshalText returns the same text, so that an invitation keeps its secret in JSON.
func (v Invitation) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Invitation) UnmarshalText(text []byte) error {
	parsed, err := ParseInvitation(string(text))
	if err == nil {
		*v = parsed
	}
	return err
}

// Peer returns the guest as its host knows it. A host that restarts with the same identity gives it to [Endpoint.AddPeer].
func (v Invitation) Peer() Peer { return Peer{ID: v.Guest, Fingerprint: v.identity().Fingerprint()} }

// ParseInvitation reads what [Invitation.String] wrote, in either case, and with any spaces, line breaks and quotes that a
// chat has added.
func ParseInvitation(text string) (Invitation, error) {
	opened, err := invitationKind.parse(text)
	if err != nil {
		return Invitation{}, err
	}
	v := Invitation{Address: opened.address, Fingerprint: opened.fingerprint}
	r := wire.NewReader(opened.body)
	v.Host = peer.ID(r.Uint16())
	v.Guest = peer.ID(r.Uint16())
	copy(v.secret[:], r.Take(len(v.secret)))
	v.Note = r.Rest()
	if r.Err() != nil {
		return Invitation{}, invitationKind.damaged()
	}
	return v, nil
}

// Accept opens the guest's endpoint and starts dialing the host. The invitation takes the place of config's Self and
// Identity. Without an Address or a Conn, it listens on every interface unless the host is on loopback.
func (v Invitation) Accept(config Config) (*Endpoint, error) {
	addr, err := net.ResolveUDPAddr("udp", v.Address)
	if err != nil {
		return nil, fmt.Errorf("quicnet: the invitation's address: %w", err)
	}
	config.Self = v.Guest
	config.Identity = v.identity()
	e, err := Listen(config.reaching(addr))
	if err != nil {
		return nil, err
	}
	if err := e.AddPeer(Peer{ID: v.Host, Fingerprint: v.Fingerprint, Addr: addr}); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}
