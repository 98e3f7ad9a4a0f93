package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/internal/record"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

type handle = step.Handle

// Session is one peer's side of a match. Pass it to [kernel.Events] to read the events of the last Update.
type Session[S, I any] struct {
	handle
	driver   driver
	timeline *timeline.Timeline[S, I]
}

// New is for packages rollback and lockstep, which supply the policy. A game calls their New.
func New[S, I any](g kernel.Game[S, I], c Config[S, I], p policy.Policy) (*Session[S, I], error) {
	sim, err := c.start(g)
	if err != nil {
		return nil, err
	}
	self, err := c.complete(sim.Match().Seats, p)
	if err != nil {
		return nil, err
	}
	for seat, owner := range c.Owners {
		sim.SetPresent(kernel.Seat(seat), owner != peer.None)
	}
	terms, err := termsOf(g, &c, sim, p)
	if err != nil {
		return nil, err
	}
	s := new(Session[S, I])
	line, err := timeline.New(g, sim, timeline.Config[S, I]{
		Window: p.Window, Sparse: p.Sparse, RunAhead: p.RunAhead, Lagging: c.Repairs > 0,
		MaxInput: c.MaxInput, Input: c.Input, OnConfirm: c.OnConfirm, Clock: c.Clock, Ready: c.Ready, Budget: c.Budget, MaxMemory: c.MaxEvidence,
		Record: c.Record, Meta: record.Meta{MatchID: c.MatchID, Self: self, Mode: p.Name},
		OverBudget: func(seat kernel.Seat, t kernel.Tick, input I) {
			if s.driver.notify(Notice{Kind: OverBudget, Tick: t, Peer: self, Seats: []kernel.Seat{seat}}); c.OnOverBudget != nil {
				c.OnOverBudget(seat, t, input)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	s.timeline = line
	step.In(&s.handle).Journal = step.Of(sim).Journal
	s.driver = driver{
		self: self, policy: p, terms: terms, transport: c.Transport, game: line, head: line.Head(), roster: line.Roster(), journal: step.Of(sim).Journal,
		timeout: c.Timeout, startTimeout: c.StartTimeout, announces: c.OnConfirm != nil, onDemand: c.Ready != nil, onDesync: c.OnDesync,
		sources: slices.Clone(c.Sources), watchDelay: c.WatchDelay, maxSpectators: c.MaxSpectators, admits: c.Admit,
	}
	s.driver.begin(c.MatchID, c.Owners, seatMask(c.Claim), c.Late && c.Transport != nil)
	if c.Audit {
		s.driver.audit = &audit[S, I]{timeline: line}
		s.driver.audit.remember()
	}
	return s, nil
}

// Update receives, rolls back, steps, keeps pace with the other peers and sends. Call it once a frame, at any frame rate.
// Callbacks run only inside it.
//
// An error ends the session, and every later call returns it again. It is [ErrMismatch], [ErrDesync], [ErrRemoved],
// [ErrUnreachable], [ErrWritten], [ErrClosed], a [*PanicError], or an input past Config.MaxInput.
func (s *Session[S, I]) Update(now time.Time) error { return s.driver.update(now) }

// State returns the newest state, which may be predicted. It is read only, and valid until the next Update.
func (s *Session[S, I]) State() *S { return s.timeline.State() }

// Previous returns the state one tick before State on the same timeline, to interpolate from. Its scratch fields are empty.
// A sparse session keeps it only once it has been asked, so until the tick after the first call it equals State.
func (s *Session[S, I]) Previous() *S { return s.timeline.Previous() }

// Alpha returns how far the view stands between Previous and State, from 0 to 1.
func (s *Session[S, I]) Alpha() float64 { return s.driver.alpha() }

// Tick returns the next tick to run.
func (s *Session[S, I]) Tick() kernel.Tick { return kernel.Tick(s.timeline.Tick()) }

// Confirmed returns the first tick that is not final.
func (s *Session[S, I]) Confirmed() kernel.Tick { return kernel.Tick(s.driver.history.Confirmed()) }

// Hash returns the hash of the confirmed state, as [kernel.Sim.Hash] gives it.
func (s *Session[S, I]) Hash() uint64 { return s.driver.history.Last().Hash }

// Snapshot returns the confirmed state: a saved game, for Config.Resume. It fails if a panic has spoiled that state, of
// which a sparse session has only one copy.
func (s *Session[S, I]) Snapshot() ([]byte, error) {
	final := s.timeline.Final()
	snapshot, err := final.MarshalBinary()
	if _, panicked := errors.AsType[*PanicError](s.driver.err); panicked && err == nil && final.Hash() != s.Hash() {
		return nil, errors.New("session: the game panicked while it was changing the only copy of the confirmed state; without Options.Sparse, another is kept")
	}
	return snapshot, err
}

// Notices returns what happened to the session in the last Update. The slice is valid until the next.
func (s *Session[S, I]) Notices() []Notice { return s.driver.notices }

// Delay returns the local input delay, in ticks.
func (s *Session[S, I]) Delay() int { return s.driver.delay }

// SetDelay fixes the local input delay. No input is lost or repeated: only the moment of the calls to Config.Input moves.
func (s *Session[S, I]) SetDelay(ticks int) error {
	if ticks < 0 || ticks > MaxDelay {
		return fmt.Errorf("session: a delay of %d ticks; it must be from 0 to %d", ticks, MaxDelay)
	}
	s.driver.delay, s.driver.policy.Auto = ticks, false
	return nil
}

// SetAutoDelay lets the input delay follow the network, until the next SetDelay.
func (s *Session[S, I]) SetAutoDelay() { s.driver.policy.Auto = true }

// Started reports whether the handshake is over, or a spectator or a joiner has the match.
func (s *Session[S, I]) Started() bool { return s.driver.started }

// Done reports whether the match has ended, and the others know it or have timed out.
func (s *Session[S, I]) Done() bool { return s.driver.done() }

// Close says goodbye, so that the others drop this peer at once, and completes Config.Record. It leaves the transport
// open. Its error is that of the recording, if that failed at any time.
func (s *Session[S, I]) Close() error {
	if s.driver.closing = true; !s.driver.updating {
		s.driver.close()
	}
	if err := s.timeline.RecordErr(); err != nil {
		return fmt.Errorf("session: Config.Record: %w", err)
	}
	return nil
}
