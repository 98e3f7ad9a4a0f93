package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// The limits and defaults of a session.
const (
	DefaultTimeout       = 5 * time.Second
	DefaultMaxInput      = 64 << 10
	DefaultMaxEvidence   = 256 << 20
	DefaultMaxSpectators = 8
	MaxDelay             = policy.MaxDelay // 240 ticks
)

// Config describes one peer's part in a match. Match, MatchID, Owners, MaxInput, Budget, Repairs, Reunite and
// Rules must be the same on all peers.
//
// In a hosted match the server's config decides the match, and a client needs only Transport and Input. Package hosted says what
// else differs.
type Config[S, I any] struct {
	Match kernel.Match
	// MatchID tells a rematch from the match before it on the same transport.
	MatchID uint64
	// Owners is by seat. A peer may own several seats, and peer.None leaves one empty. A peer that owns none is a
	// spectator. A new session of an owner, with the same settings, rejoins the running match.
	Owners []peer.ID
	// Late says that the match is known to be running, as a room does. An owner that then finds nobody gets
	// ErrUnreachable, where it would otherwise begin the match from its first tick, alone.
	Late bool
	// Claim makes a peer that is not in Owners join the running match in these empty seats, if a player's Admit agrees.
	Claim []kernel.Seat
	// Admit optionally decides whether a peer may take empty seats or, with no seats, watch through this peer. With nil
	// anyone that the transport knows may watch, and nobody may take a seat. An owner's return is not asked about.
	Admit func(id peer.ID, seats []kernel.Seat) bool
	// Sources optionally are the only peers that a spectator asks for the match, along with the spectators that they point
	// to when they are full. By default it asks the players. A peer that joins asks these as well as the owners.
	Sources []peer.ID
	// WatchDelay holds back what a spectator shows, and what it passes on.
	WatchDelay time.Duration
	// MaxSpectators is how many this peer feeds itself. 0 means DefaultMaxSpectators, negative none.
	MaxSpectators int
	// Transport carries the messages. With nil every seat is local, and Owners is ignored.
	Transport peer.Transport
	// Input is called once for each local seat and tick, in order, and never during re-simulation. The session copies
	// the result, and that value is what every peer confirms.
	Input func(seat kernel.Seat, t kernel.Tick) I
	// Ready optionally makes the match wait for a player: Input is not called for a tick until Ready has said yes for each
	// local seat. A turn-based game in lockstep says no while the seat is to move and has not. Nobody times out meanwhile.
	Ready func(seat kernel.Seat, t kernel.Tick) bool
	// Timeout is how long a peer may stay out of touch, or withhold what the match waits for, before it is dropped.
	// 0 means DefaultTimeout, negative never.
	Timeout time.Duration
	// StartTimeout is the same for a peer that has not arrived yet, and may still be loading. 0 means four times Timeout.
	StartTimeout time.Duration
	// MaxInput is the most bytes that one seat's input may take on one tick. 0 means DefaultMaxInput, or less in
	// rollback and lockstep with more than 127 seats, where the inputs of all seats must fit in peer.MaxMessage.
	MaxInput int
	// Budget optionally limits the bytes a second that one seat's inputs take beyond the zero input, with bursts of up to
	// MaxInput. In place of an input past it the zero input is played, and the sender gets an OverBudget notice.
	Budget int
	// OnOverBudget optionally gets such an input back, so that the game can give it again on a later tick. If it is set, an
	// input past MaxInput is handed back too, and does not end the session. Under a server it gets every command that is not
	// played; for those that the end of the match overtakes there is no notice.
	OnOverBudget func(seat kernel.Seat, t kernel.Tick, input I)
	// Rules optionally forbid or ration pauses, changes of speed and removals.
	Rules Rules
	// Resume is an optional [Session.Snapshot] to go on from. It holds its own Match, which is used in place of the one above.
	// One player is enough to bring it, and the others download it. Each player that the snapshot knows gets the seats that
	// it had, wherever Owners puts it.
	Resume []byte
	// Identify optionally says who is behind a peer's ID, such as by an account. A snapshot notes that for each seat, and so
	// knows the players when it is resumed. By default a transport that is a [peer.Identifier] is asked. To seat the players
	// just as Owners has them, return the zero identity.
	Identify func(id peer.ID) peer.Identity
	// Record optionally receives the replay. A failed write stops the recording, with a notice, and not the match.
	Record io.Writer
	// RecordMessages makes the replay keep the messages that this peer sends and receives, private ones too.
	RecordMessages bool
	// KeyframeInterval is the time between a replay's keyframes, and so the most play that a seek runs again. With 0 there is
	// one every ten seconds as long as they take a bounded share of the file. A negative interval records inputs only.
	KeyframeInterval time.Duration
	// OnConfirm optionally sees each tick once, in order, when it is final. It may keep f, whose inputs are as their owners
	// gave them, or as a server played them. after is read only, and valid during the call.
	OnConfirm func(f *kernel.Frame[I], after *S)
	// OnDesync optionally gets the evidence of a desync, from every peer that could be reached, before Update returns
	// ErrDesync or after the repair. The peers exchange it for a few round trips, and the match stands still meanwhile.
	OnDesync func(c *desync.Capture)
	// Repairs is how many desyncs the match survives. After the capture, all go on from the state of the largest group
	// that agrees; of equal groups, from that with the lowest peer ID. OnConfirm is not called again for the ticks that change.
	Repairs int
	// Reunite lets a match that has split come together again, in the same sessions. The side with more playing peers wins,
	// and of equal sides the one with the lowest peer ID. The other side's ticks since the split are void: each of its peers
	// loads the winners' state, gets Started again and joins, and its replay ends. Input, OnConfirm and events then go on from
	// its admission, which may repeat the numbers of void ticks. A removed peer or an ended match never reunites.
	Reunite bool
	// MaxEvidence caps the bytes of snapshots. Past it, those that are kept only as evidence are let go, and a capture may
	// lack a state. The window's snapshots and four more are always kept. 0 means DefaultMaxEvidence.
	MaxEvidence int
	// Audit makes Update fail with ErrWritten, naming the fields, if State or Previous has been written since the last
	// one, if anything has written to const data, or if the hash of a kernel.Paged has missed a write. It encodes both states
	// twice a frame, and compares all const data with a copy, so it is for development. It covers a replica's client too.
	Audit bool
	// Clock, usually time.Now, optionally times the work for [Stats]. It steers nothing.
	Clock func() time.Time
}

// start returns the simulation that the match begins with.
func (c *Config[S, I]) start(g kernel.Game[S, I]) (*kernel.Sim[S, I], error) {
	if len(c.Resume) == 0 {
		return kernel.New(g, c.Match)
	}
	sim, err := kernel.Load(g, c.Resume)
	switch {
	case err != nil:
		return nil, fmt.Errorf("session: Config.Resume: %w", err)
	case c.Match.Seats != 0 && c.Match.Seats != sim.Match().Seats:
		return nil, fmt.Errorf("session: Config.Match.Seats is %d and Config.Resume has %d seats", c.Match.Seats, sim.Match().Seats)
	case sim.Ended():
		return nil, fmt.Errorf("session: Config.Resume is of a match that ended after %d ticks", sim.Tick())
	}
	return sim, nil
}

const maxRepairs = 1 << 20

// local stands for this peer when there is no transport.
const local peer.ID = 1

// fillDefaults fills in the settings that were left out, and returns this peer's ID.
func (c *Config[S, I]) fillDefaults(seatCount int) peer.ID {
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	// The bounds keep a huge or negative timeout from overflowing.
	c.StartTimeout = cmp.Or(c.StartTimeout, 4*max(min(c.Timeout, 24*time.Hour), -1))
	c.MaxInput = cmp.Or(c.MaxInput, DefaultMaxInput)
	c.MaxEvidence = cmp.Or(c.MaxEvidence, DefaultMaxEvidence)
	c.MaxSpectators = cmp.Or(c.MaxSpectators, DefaultMaxSpectators)
	if c.Transport == nil {
		c.Owners = slices.Repeat([]peer.ID{local}, seatCount)
		c.Rules, c.Identify = Rules{}, nil
		return local
	}
	if identifier, knows := c.Transport.(peer.Identifier); knows && c.Identify == nil {
		c.Identify = identifier.Identify
	}
	c.Owners = slices.Clone(c.Owners)
	return c.Transport.Self()
}

// check returns an error for the first setting that is wrong.
func (c *Config[S, I]) check(self peer.ID, seats int, p policy.Policy) error {
	players := match.Players(c.Owners)
	switch {
	case len(c.Owners) != seats:
		return fmt.Errorf("session: Config.Owners has %d entries and the match has %d seats; give one owner for each seat", len(c.Owners), seats)
	case len(players) == 0 && !p.Hosted:
		return errors.New("session: Config.Owners gives no seat to any peer")
	case len(players) > p.MaxPeers:
		return fmt.Errorf("session: Config.Owners names %d peers and %s takes at most %d", len(players), p.Name, p.MaxPeers)
	case len(c.Claim) > 0 && slices.Contains(players, self):
		return fmt.Errorf("session: Config.Claim is for a peer that is not in Config.Owners, and this peer, %d, is", self)
	case slices.ContainsFunc(c.Claim, func(s kernel.Seat) bool { return s < 0 || int(s) >= seats }):
		return fmt.Errorf("session: Config.Claim is %v and the match has seats 0 to %d", c.Claim, seats-1)
	case c.Input == nil && (len(c.Claim) > 0 || slices.Contains(players, self)):
		return errors.New("session: Config.Input is nil; it must return the input of each local seat")
	}
	return cmp.Or(c.checkOwn(self, p), c.checkMaxInput(p))
}

// checkOwn is check for the settings that do not depend on the match.
func (c *Config[S, I]) checkOwn(self peer.ID, p policy.Policy) error {
	switch {
	case self == peer.None:
		return errors.New("session: Config.Transport calls itself peer.None; give it an ID from 1 up")
	case c.Repairs < 0 || c.Repairs > maxRepairs:
		return fmt.Errorf("session: Config.Repairs is %d; it must be from 0 to %d", c.Repairs, maxRepairs)
	case c.WatchDelay < 0 || c.WatchDelay > time.Hour:
		return fmt.Errorf("session: Config.WatchDelay is %v; it must be from 0 to an hour", c.WatchDelay)
	case c.MaxEvidence < 0:
		return fmt.Errorf("session: Config.MaxEvidence is %d; it must be positive, or 0 for the default", c.MaxEvidence)
	case p.RunAhead < 0 || p.RunAhead > policy.MaxRunAhead:
		return fmt.Errorf("%s: Options.RunAhead is %d; it must be from 0 to %d", p.Name, p.RunAhead, policy.MaxRunAhead)
	case c.Budget < 0:
		return fmt.Errorf("session: Config.Budget is %d; it must be positive, or 0 for no limit", c.Budget)
	case c.Ready != nil && p.Hosted:
		return errors.New("session: Config.Ready is set, and a server waits for nobody; keep whose turn it is in the state")
	}
	return c.checkRules()
}

// largestInput returns the largest Config.MaxInput with which the inputs of so many seats fit in one message.
func largestInput(seatCount int) int { return (peer.MaxMessage - 4096) / seatCount }

func (c *Config[S, I]) checkMaxInput(p policy.Policy) error {
	most := max(len(c.Claim), 1) // seats on one peer, whose inputs travel as one message
	for _, id := range match.Players(c.Owners) {
		most = max(most, match.SeatsOf(c.Owners, id).Len())
	}
	// A hosted match sends each command by itself, and has a limit of its own.
	if limit := largestInput(most); c.MaxInput < 0 || c.MaxInput > limit && !p.Hosted {
		return fmt.Errorf("session: Config.MaxInput is %d; with %d seats on one peer it must be from 1 to %d", c.MaxInput, most, limit)
	}
	inputType, err := schema.For[I]()
	if err != nil {
		return err
	}
	if size := len(inputType.Append(nil, new(I))); size > c.MaxInput {
		return fmt.Errorf("session: the input type takes %d bytes and Config.MaxInput is %d; shrink the type or raise the limit", size, c.MaxInput)
	}
	return nil
}
