package netns_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// directPlayer plays a match over quicnet with no lobby. Its argument is a directSetup in JSON.
var directPlayer = netns.NewProgram("direct player", playDirect)

// directSetup is a guest's if it has an Invitation. Any other player listens on :7777.
type directSetup struct {
	Players int
	Ticks   kernel.Tick

	Invitation string

	Self     peer.ID
	KeyFile  string
	Contacts []contact
	InviteAt string // the address that the guests are to dial, if this player invites the others
}

type contact struct {
	ID          peer.ID
	Fingerprint quicnet.Fingerprint
	Addr        *net.UDPAddr
}

func startDirect(host *netns.Host, setup directSetup) *netns.Process {
	return host.Start(directPlayer, string(testkit.Must(json.Marshal(setup))))
}

// startInvited starts a host, and a guest on each of guests, who all dial one address. The host's process comes first.
func startInvited(ticks kernel.Tick, host *netns.Host, address string, guests ...*netns.Host) []*netns.Process {
	setup := directSetup{Players: 1 + len(guests), Ticks: ticks, Self: 1, InviteAt: address}
	players := []*netns.Process{startDirect(host, setup)}
	for i, guest := range guests {
		setup.Invitation = players[0].Await(fmt.Sprintf("invitation for %d: ", i+2))
		players = append(players, startDirect(guest, setup))
	}
	return players
}

// logStall logs the longest time for which a player that has finished confirmed no tick.
func logStall(t *testing.T, player *netns.Process) {
	t.Helper()
	t.Log("longest stall:", player.Await("longest stall: "))
}

func (s directSetup) open() (*quicnet.Endpoint, error) {
	if s.Invitation != "" {
		invitation, err := quicnet.ParseInvitation(s.Invitation)
		if err != nil {
			return nil, err
		}
		return invitation.Accept(quicnet.Config{})
	}
	config := quicnet.Config{Self: s.Self, Address: ":7777"}
	if s.KeyFile != "" {
		config.Identity = testkit.Must(quicnet.LoadOrCreateIdentity(s.KeyFile))
	}
	endpoint, err := quicnet.Listen(config)
	if err != nil {
		return nil, err
	}
	for _, c := range s.Contacts {
		err = errors.Join(err, endpoint.AddPeer(quicnet.Peer{ID: c.ID, Fingerprint: c.Fingerprint, Addr: c.Addr}))
	}
	if s.InviteAt != "" {
		for _, guest := range arena.Owners(s.Players)[1:] {
			invitation := testkit.Must(endpoint.Invite(guest, s.InviteAt, nil))
			fmt.Fprintf(os.Stderr, "invitation for %d: %v\n", guest, invitation)
		}
	}
	return endpoint, err
}

func playDirect(args []string) error {
	var setup directSetup
	if err := json.Unmarshal([]byte(args[0]), &setup); err != nil {
		return err
	}
	endpoint, err := setup.open()
	if err != nil {
		return err
	}
	return errors.Join(playCounting(endpoint, setup.Players, setup.Ticks), endpoint.Close())
}

// playCounting says "playing" after half a second of play, and at the end prints what isotick play would.
func playCounting(transport peer.Transport, players int, ticks kernel.Tick) error {
	var confirmedAt time.Time
	var longestStall time.Duration
	match, err := rollback.New(arena.Counting(ticks), session.Config[arena.Tally, uint16]{
		Match: kernel.Match{Seats: players}, Owners: arena.Owners(players), Transport: transport, Input: arena.Held(1, 6),
		OnConfirm: func(f *kernel.Frame[uint16], _ *arena.Tally) {
			if f.Tick == 30 {
				fmt.Fprintln(os.Stderr, "playing")
			}
			if f.Tick > 30 {
				longestStall = max(longestStall, time.Since(confirmedAt))
			}
			confirmedAt = time.Now()
		},
	}, rollback.Options{})
	if err != nil {
		return err
	}
	result := played{Peer: int(transport.Self())}
	for !match.Done() {
		time.Sleep(arena.Frame)
		if err := match.Update(time.Now()); err != nil {
			return err
		}
		for _, notice := range match.Notices() {
			fmt.Fprintln(os.Stderr, notice)
			if notice.Kind == session.PeerDropped {
				result.Dropped = append(result.Dropped, int(notice.Peer))
			}
		}
	}
	result.Ticks = int(match.Confirmed())
	result.Hash = strconv.FormatUint(match.Hash(), 16)
	fmt.Fprintln(os.Stderr, "longest stall:", longestStall.Round(10*time.Millisecond))
	return errors.Join(json.NewEncoder(os.Stdout).Encode(result), match.Close())
}
