package quicnet

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"strconv"
	"strings"
	"unicode"

	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// An invitation is isotick://ADDRESS/FINGERPRINT/TICKET. The ticket is in base32:
//
//	byte       1, the version
//	2 uint16   the host's ID and the guest's
//	16 bytes   the secret from which the guest's key comes
//	...        the note
//	uint32     CRC-32 of the address, the fingerprint and all that is before it
const invitationScheme = "isotick://"

// MaxNote is the most bytes in an invitation's note.
const MaxNote = 1024

var ticketText = base32.StdEncoding.WithPadding(base32.NoPadding)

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
		Address: cmp.Or(address, e.Addr().String()), Fingerprint: e.config.Identity.Fingerprint(), Host: e.Self(), Guest: guest, Note: bytes.Clone(note),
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
	n, portErr := strconv.ParseUint(port, 10, 16)
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '/' }
	if err != nil || portErr != nil || n == 0 || host == "" || net.ParseIP(host).IsUnspecified() || strings.ContainsFunc(host, odd) {
		return fmt.Errorf("%q is not a host and port that can be dialed", address)
	}
	return nil
}

func (v Invitation) identity() Identity {
	seed := sha256.Sum256(append([]byte("isotick invitation "), v.secret[:]...))
	key := ed25519.NewKeyFromSeed(seed[:])
	return Identity{&key}
}

func (v Invitation) check(ticket []byte) uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%s%s%s", strings.ToLower(v.Address), v.Fingerprint[:], ticket))
}

// String returns the text to send to the guest. It holds a secret.
func (v Invitation) String() string {
	ticket := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16([]byte{1}, uint16(v.Host)), uint16(v.Guest))
	ticket = append(append(ticket, v.secret[:]...), v.Note...)
	ticket = binary.LittleEndian.AppendUint32(ticket, v.check(ticket))
	return invitationScheme + v.Address + "/" + v.Fingerprint.String() + "/" + strings.ToLower(ticketText.EncodeToString(ticket))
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
	if len(text) > 8*MaxNote {
		return Invitation{}, errors.New("quicnet: the text is too long to be an invitation")
	}
	text = strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text), "\"'`<>“”‘’./")
	rest, found := strings.CutPrefix(text, invitationScheme)
	if !found {
		return Invitation{}, fmt.Errorf("quicnet: the text is not an invitation, which begins with %s", invitationScheme)
	}
	damaged := errors.New("quicnet: the invitation is cut short or mistyped; copy all of it again")
	parts := strings.Split(rest, "/")
	if len(parts) != 3 || checkAddress(parts[0]) != nil {
		return Invitation{}, damaged
	}
	fingerprint, fingerprintErr := ParseFingerprint(parts[1])
	ticket, ticketErr := ticketText.DecodeString(strings.ToUpper(parts[2]))
	v, end := Invitation{Address: parts[0], Fingerprint: fingerprint}, len(ticket)-4
	if fingerprintErr != nil || ticketErr != nil || end < 1 || v.check(ticket[:end]) != binary.LittleEndian.Uint32(ticket[end:]) {
		return Invitation{}, damaged
	}
	r := wire.NewReader(ticket[:end])
	if version := r.Byte(); version != 1 {
		return Invitation{}, fmt.Errorf("quicnet: the invitation has version %d and this build reads version 1; update the game", version)
	}
	v.Host, v.Guest = peer.ID(r.Uint16()), peer.ID(r.Uint16())
	copy(v.secret[:], r.Take(len(v.secret)))
	if v.Note = r.Rest(); r.Err() != nil {
		return Invitation{}, damaged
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
	if config.Self, config.Identity = v.Guest, v.identity(); config.Address == "" && config.Conn == nil {
		if config.Address = ":0"; addr.IP.IsLoopback() {
			config.Address = net.JoinHostPort(addr.IP.String(), "0")
		}
	}
	e, err := Listen(config)
	if err != nil {
		return nil, err
	}
	if err := e.AddPeer(Peer{ID: v.Host, Fingerprint: v.Fingerprint, Addr: addr}); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}
