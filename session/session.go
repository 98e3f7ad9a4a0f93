package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/replication/screen"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/kernel"
)

type (
	handle = control.Handle
	// Through screenHandle, package replica finds the screen of a session that it has made.
	screenHandle = screen.Handle
)

// Session is one peer's side of a match. Pass it to [kernel.Events] to read the events of the last Update.
type Session[S, I any] struct {
	handle
	screenHandle
	engine *engine.Engine
	// timeline is nil until a client of a server knows its match. State shows blank until then.
	timeline *timeline.Timeline[S, I]
	blank    *S
	audit    engine.Auditor // nil without Config.Audit
	err      error          // the public form of the engine's error
	closed   bool

	listing listing
	early   earlyMessages
}

// Update receives, rolls back, steps, keeps pace with the other peers and sends. Call it once a frame, at any frame rate.
// Callbacks run only inside it.
//
// An error ends the session, and every later call returns it again. It is [ErrMismatch], [ErrDesync], [ErrRemoved],
// [ErrUnreachable], [ErrWritten], [ErrClosed], a [*PanicError], or an input past Config.MaxInput.
func (s *Session[S, I]) Update(now time.Time) error {
	if updating(s.engine) {
		return errors.New("session: Update was called from inside one of its callbacks")
	}
	clearEvents(&s.handle)
	s.engine.Update(now)
	if s.listing.owed {
		s.recordListing()
	}
	if s.early.messages != nil || len(s.engine.Status.Messages) > 0 {
		s.recordReceived()
	}
	if failed(s.engine) {
		return s.failure()
	}
	return nil
}

// These three exist because generic code, which is compiled in the game's package, inlines only from packages that the game imports.

func updating(e *engine.Engine) bool { return e.Updating() }
func failed(e *engine.Engine) bool   { return e.Failed() }
func clearEvents(h *handle)          { control.In(h).Journal.Clear() }

// failure returns the error that has ended the session, or nil.
func (s *Session[S, I]) failure() error {
	if s.err == nil && s.engine.Status.Err() != nil {
		s.err = publicError(s.engine.Status.Err())
	}
	return s.err
}

// State returns the newest state, which may be predicted. It is read only, and valid until the next Update.
//
// A hosted client that was given no Config.Match has only the zero state until it has heard from the server, so draw
// nothing before [Session.Started].
func (s *Session[S, I]) State() *S {
	if s.timeline == nil {
		return s.blank
	}
	return s.timeline.State()
}

// Previous returns the state one tick before State on the same timeline, to interpolate from. Its scratch fields are empty.
// A sparse session keeps it only once it has been asked, so until the tick after the first call it equals State.
func (s *Session[S, I]) Previous() *S {
	if s.timeline == nil {
		return s.blank
	}
	return s.timeline.Previous()
}

// Alpha returns how far the view stands between Previous and State, from 0 to 1.
func (s *Session[S, I]) Alpha() float64 { return s.engine.Topology.Alpha() }

// Tick returns the next tick to run.
func (s *Session[S, I]) Tick() kernel.Tick { return kernel.Tick(s.engine.Match.Head.Tick) }

// Confirmed returns the first tick that is not final.
func (s *Session[S, I]) Confirmed() kernel.Tick { return kernel.Tick(s.engine.Match.Confirmed()) }

// Hash returns the hash of the confirmed state, as [kernel.Sim.Hash] gives it.
func (s *Session[S, I]) Hash() uint64 { return s.engine.Match.History.Last().Hash }

// Delay returns the local input delay, in ticks.
func (s *Session[S, I]) Delay() int { return s.engine.Topology.Delay() }

// SetDelay fixes the local input delay. No input is lost or repeated: only the moment of the calls to Config.Input moves.
func (s *Session[S, I]) SetDelay(ticks int) error {
	if ticks < 0 || ticks > MaxDelay {
		return fmt.Errorf("session: a delay of %d ticks; it must be from 0 to %d", ticks, MaxDelay)
	}
	s.engine.Pacer.Delay = ticks
	s.engine.Pacer.AutoDelay = false
	return nil
}

// SetAutoDelay lets the input delay follow the network, until the next SetDelay.
func (s *Session[S, I]) SetAutoDelay() { s.engine.Pacer.AutoDelay = true }

// Match returns the match's settings. A hosted client has the server's once it has [Session.Started].
func (s *Session[S, I]) Match() kernel.Match {
	if s.timeline == nil {
		return kernel.Match{}
	}
	return s.timeline.Final().Match()
}

// Started reports whether the handshake is over, or a spectator, a joiner or a client has the match.
func (s *Session[S, I]) Started() bool { return s.engine.Match.Started }

// Ended reports whether the match's last tick is confirmed. Unless a repair changes it, the confirmed state is the outcome.
func (s *Session[S, I]) Ended() bool { return s.engine.Match.Ended }

// Done reports whether the match has ended, and the others know it and have its messages, or have timed out.
func (s *Session[S, I]) Done() bool { return s.engine.Topology.Done() }

// Close says goodbye, so that the others drop this peer at once, and completes Config.Record. It leaves the transport
// open. Its error is that of the recording, if that failed at any time.
func (s *Session[S, I]) Close() error {
	s.recordListing()
	s.closed = true
	s.engine.Close()
	if s.timeline == nil {
		return nil
	}
	if err := s.timeline.RecordErr(); err != nil {
		return fmt.Errorf("session: Config.Record: %w", err)
	}
	return nil
}
