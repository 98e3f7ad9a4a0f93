package lobby

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// Member is a player or a spectator.
type Member struct {
	ID          peer.ID
	Name        string
	Fingerprint quicnet.Fingerprint
	Spectator   bool
	Seat        kernel.Seat // of a player
	Ready       bool
	Online      bool // connected to the server; its links may work without that
}

// State is what a lobby screen shows.
type State struct {
	Stage    Stage
	Code     string
	Self     peer.ID
	Owner    peer.ID // who may set the options
	Seats    int
	Options  []byte
	Members  []Member
	StartsAt time.Time // while Counting
	// Err is why the server is out of reach, or else the request that it last refused, until the room next changes.
	Err error
}

// State returns a copy of the room's state. It is cheap enough to call for each frame.
func (r *Room) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := State{
		Stage: r.stage(), Code: r.welcome.Room, Self: r.welcome.Self, Owner: r.room.Owner, Seats: r.room.Seats,
		Options: slices.Clone(r.room.Options), Err: r.lastErr,
	}
	if s.Stage == Counting {
		s.StartsAt = r.startsAt
	}
	for _, m := range r.room.Members {
		s.Members = append(s.Members, Member{
			ID: m.Peer, Name: m.Name, Fingerprint: quicnet.Fingerprint(m.Fingerprint), Ready: m.Ready, Online: m.Online,
			Spectator: m.Seat == protocol.Spectating, Seat: kernel.Seat(max(m.Seat, 0)),
		})
	}
	return s
}

func (r *Room) stage() Stage {
	switch {
	case r.connected:
		return Connected
	case r.links != nil || r.room.Phase == protocol.Running: // the start follows at once
		return Connecting
	case r.room.Phase == protocol.Countdown:
		return Counting
	case r.room.Code == "" && r.config.Quick != nil:
		return Searching
	case r.room.Code == "":
		return Dialing
	}
	return Waiting
}

// progress is for the stages before Connecting.
func (r *Room) progress() Progress {
	p := Progress{Stage: r.stage(), Room: r.welcome.Room, Need: r.room.Seats}
	for _, m := range r.room.Members {
		if m.Seat != protocol.Spectating {
			p.Have++
		}
	}
	return p
}

func (r *Room) report(p Progress) {
	last := r.reported.Swap(&p)
	isNew := last == nil || *last != p
	if isNew && r.config.OnProgress != nil {
		r.config.OnProgress(p)
	}
}
