package session

import (
	"cmp"
	"slices"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/meshpeer"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/replication/screen"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// maxMessages is the most that one Update reads, so that a flood cannot hold up the frame.
const maxMessages = 4096

// New is for packages rollback and lockstep, which supply the policy. A game calls their New.
func New[S, I any](g kernel.Game[S, I], c Config[S, I], p policy.Policy) (*Session[S, I], error) {
	sim, err := c.start(g)
	if err != nil {
		return nil, err
	}
	// All peers must have one default, and any of them may come to hold every seat.
	c.MaxInput = cmp.Or(c.MaxInput, min(DefaultMaxInput, largestInput(sim.Match().Seats)))
	self := c.fillDefaults(sim.Match().Seats)
	if err := c.check(self, sim.Match().Seats, p); err != nil {
		return nil, err
	}
	seated, substituted := seating.Arrange(c.Owners, holdersOf(sim), c.Identify)
	for seat, owner := range seated {
		sim.SetPresent(kernel.Seat(seat), owner != peer.None)
	}
	terms, err := termsOf(g, &c, sim, p)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(seated, c.Owners) {
		terms.Seating = seating.Digest(seated)
	}
	s := new(Session[S, I])
	if err := s.openTimeline(g, sim, &c, s.timelineConfig(&c, self, p, c.origin(g, sim))); err != nil {
		return nil, err
	}
	config := s.engineConfig(&c, self, p, terms)
	config.Owners, config.Substituted = seated, substituted
	config.Topology = meshpeer.New
	s.engine = engine.New(config)
	return s, nil
}

// openTimeline gives the session its simulation.
func (s *Session[S, I]) openTimeline(g kernel.Game[S, I], sim *kernel.Sim[S, I], c *Config[S, I], config timeline.Config[S, I]) error {
	opened, err := timeline.New(g, sim, config)
	if err != nil {
		return err
	}
	s.timeline = opened
	control.In(&s.handle).Journal = control.Of(sim).Journal
	if c.Audit {
		audit := newAudit(opened)
		s.audit = audit
		screen.Of(&s.screenHandle).OnDraw = audit.rememberScreen
	}
	return nil
}

// origin runs Init once more, so that the replay claims to begin from Init only if Init repeats itself. That is done here
// and not when the recording begins, which is in the middle of a frame.
func (c *Config[S, I]) origin(g kernel.Game[S, I], first *kernel.Sim[S, I]) *recorder.Origin {
	if c.Record == nil || first.Tick() != 0 {
		return nil
	}
	return recorder.OriginOf(g, first.Match())
}

// sparseAbove returns the size of a snapshot from which a session that never rolls back stops saving one on every tick, or 0.
func (c *Config[S, I]) sparseAbove(p policy.Policy) int {
	const (
		// cheapCopy is a size that takes a few microseconds to copy.
		cheapCopy = 64 << 10
		// leastEvidence is how many snapshots must fit in MaxEvidence to be of use. With fewer, that of a bad tick is often let
		// go before the peers have compared their hashes.
		leastEvidence = 32
	)
	replayReadsThem := c.Record != nil && c.Repairs > 0
	switch {
	case !p.SparseIfUnread || p.Sparse || replayReadsThem:
		return 0
	case c.Transport == nil:
		return cheapCopy
	default:
		return max(c.MaxEvidence/leastEvidence, cheapCopy)
	}
}

func (s *Session[S, I]) timelineConfig(c *Config[S, I], self peer.ID, p policy.Policy, origin *recorder.Origin) timeline.Config[S, I] {
	onOverBudget := c.OnOverBudget
	return timeline.Config[S, I]{
		Window:      p.Window,
		Sparse:      p.Sparse,
		SparseAbove: c.sparseAbove(p),
		RunAhead:    p.RunAhead,
		Lagging:     c.Repairs > 0 && !p.Hosted,
		Ordered:     p.Hosted,
		MaxInput:    c.MaxInput,
		MaxMemory:   c.MaxEvidence,
		Budget:      c.Budget,
		HandsBack:   onOverBudget != nil,
		Input:       c.Input,
		Ready:       c.Ready,
		OnConfirm:   c.OnConfirm,
		Clock:       c.Clock,
		Record:      c.Record,
		Meta: recorder.Meta{
			MatchID: c.MatchID, Self: self, Mode: p.Name,
			Messages: c.RecordMessages, Keyframes: c.KeyframeInterval, Origin: origin, Paced: true,
		},
		OverBudget: func(seat kernel.Seat, t kernel.Tick, input I) {
			if !p.Hosted { // Under a server the outbox gives the notice, since it knows the cause.
				s.engine.Status.Notify(status.Notice{Kind: status.OverBudget, Tick: int64(t), Peer: self, Seats: seats.Of(seat)})
			}
			if onOverBudget != nil {
				onOverBudget(seat, t, input)
			}
		},
	}
}

func (s *Session[S, I]) engineConfig(c *Config[S, I], self peer.ID, p policy.Policy, terms handshake.Terms) engine.Config {
	config := engine.Config{
		Policy:        p,
		MaxMessages:   maxMessages,
		Transport:     c.Transport,
		Self:          self,
		MatchID:       c.MatchID,
		Terms:         terms,
		Owners:        c.Owners,
		Claim:         seats.Of(c.Claim...),
		Late:          c.Late && c.Transport != nil,
		Resumed:       len(c.Resume) > 0,
		Timeout:       c.Timeout,
		StartTimeout:  c.StartTimeout,
		Sources:       slices.Clone(c.Sources),
		WatchDelay:    c.WatchDelay,
		MaxSpectators: c.MaxSpectators,
		HasInput:      c.Input != nil,
		Announces:     c.OnConfirm != nil,
		TurnBased:     c.Ready != nil,
		OnDesync:      c.OnDesync,
		Identify:      c.Identify,
	}
	if admit := c.Admit; admit != nil {
		config.Admit = func(id peer.ID, wanted seats.Set) bool { return admit(id, seats.List[kernel.Seat](wanted)) }
	}
	if s.timeline != nil {
		config.Game, config.Auditor = s.timeline, s.audit
	}
	return config
}
