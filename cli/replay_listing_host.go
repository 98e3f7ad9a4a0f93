package cli

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// listedHost is a host's session that keeps the listing of its replay up to date.
type listedHost[S, I any] struct {
	*session.Session[S, I]
	describe func(*S) string // nil if the game has no Demo.Status
	peers    peer.Identifier
	names    map[string]string // by fingerprint
}

// listHost wraps a session that records. Its players' names are those that follow their keys in the file of --keys.
func (g GameOf[S, I]) listHost(s *session.Session[S, I], setup hostSetup) (hostSession, error) {
	h := &listedHost[S, I]{Session: s}
	if g.setup != nil {
		h.describe = g.setup.Status
	}
	peers, identifies := setup.transport.(peer.Identifier)
	if identifies && setup.flags.keysFile != "" {
		keys, err := os.ReadFile(setup.flags.keysFile)
		if err != nil {
			return nil, err
		}
		h.peers = peers
		h.names = namesOfKeys(string(keys))
	}
	return h, beginListing(s, nil)
}

// namesOfKeys returns the names in a file that loadKeys accepts, by fingerprint.
func namesOfKeys(file string) map[string]string {
	names := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(file, byteOrderMark, "")) {
		entry, _, _ := strings.Cut(line, "#")
		words := strings.Fields(entry)
		if len(words) < 2 {
			continue
		}
		if key, err := quicnet.ParseFingerprint(words[0]); err == nil {
			names[key.String()] = clip(strings.Join(words[1:], " "), replays.MaxName)
		}
	}
	return names
}

// Update also names the seats that have got an owner.
func (h *listedHost[S, I]) Update(now time.Time) error {
	if err := h.Session.Update(now); err != nil || len(h.names) == 0 {
		return err
	}
	seatsPlayers := func(n session.Notice) bool { return n.Kind == session.Started || n.Kind == session.PeerJoined }
	if !slices.ContainsFunc(h.Notices(), seatsPlayers) {
		return nil
	}
	return h.nameOwners()
}

// nameOwners gives each seat the name of its owner. A free seat keeps that of its last one.
func (h *listedHost[S, I]) nameOwners() error {
	listing, owners := h.Listing(), h.Owners()
	if len(listing.Names) == 0 {
		listing.Names = make([]string, len(owners))
	}
	for seat, id := range owners {
		if key := h.peers.Identify(id).Key; key != "" {
			listing.Names[seat] = h.names[key]
		}
	}
	return h.SetListing(listing)
}

// Close gives the replay its result.
func (h *listedHost[S, I]) Close() error { return closeWithResult(h.Session, h.describe) }
