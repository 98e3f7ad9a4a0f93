package replays

import (
	"fmt"
	"io"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

type handle = control.Handle

// Player re-runs a replay, and checks each tick against the recording. [Player.Update] plays it in time, as a session plays a live
// match, and [Player.Step] a tick at a time. After either, [kernel.Events] reads the events.
type Player[S, I any] struct {
	handle
	replay *Replay
	play   *playback[S, I]
	origin *kernel.Sim[S, I] // what Init gave, if the file has no first keyframe

	clock    clock
	paused   bool
	steps    kernel.Tick // that StepOnce has asked for
	previous previousState[S, I]

	mail     messageReader
	messages []Message       // of the last Update or Step
	frames   *frameReader[I] // for InputAt; nil until that needs it

	seeking *Seeking[S, I]  // the last that was begun
	spare   *playback[S, I] // on which a Seeking works; nil until the first needs it
}

// NewPlayer returns a player that stands before the replay's first tick. It refuses a replay of another game or
// version, or with other types or const data. A replay without a first keyframe gets a [MismatchError] if Init no longer
// gives the state that it began with.
func NewPlayer[S, I any](g kernel.Game[S, I], r *Replay) (*Player[S, I], error) {
	play, err := begin(g, r, false)
	if err != nil {
		return nil, err
	}
	p := &Player[S, I]{replay: r, play: play, clock: newClock(g.TickRate)}
	if play.source.Header.Bare {
		if err := p.keepOrigin(); err != nil {
			return nil, err
		}
	}
	p.mail = messageReader{replay: r, file: play.source.NewReader()}
	p.mail.moveTo(r.Start())
	control.In(&p.handle).Journal = control.Of(play.sim).Journal
	return p, nil
}

// keepOrigin copies the first state, so that a seek back to it need not run Init.
func (p *Player[S, I]) keepOrigin() (err error) {
	defer p.play.catch(&err)
	if err := p.play.checkFirstHash(); err != nil {
		return err
	}
	p.origin = p.play.sim.Clone()
	return nil
}

// State returns the state before tick [Player.Tick]. It is read only, and changes whenever the player moves.
func (p *Player[S, I]) State() *S { return p.play.sim.State() }

// Tick returns the next tick to run.
func (p *Player[S, I]) Tick() kernel.Tick { return p.play.sim.Tick() }

// Hash returns [kernel.Sim.Hash] at this point.
func (p *Player[S, I]) Hash() uint64 { return p.play.sim.Hash() }

// Present reports whether a player held seat on the last tick.
func (p *Player[S, I]) Present(seat kernel.Seat) bool { return p.play.sim.Present(seat) }

// Fresh reports what [kernel.Frame.Fresh] said of seat on the last tick that was run.
func (p *Player[S, I]) Fresh(seat kernel.Seat) bool { return p.play.fresh.Has(int(seat)) }

// Inputs returns, by seat, what the players gave for the last tick that was run, before Sanitize. It is read only.
func (p *Player[S, I]) Inputs() []I { return p.play.inputs }

// Info describes the replay.
func (p *Player[S, I]) Info() Info { return p.replay.Info() }

// Step runs one tick, in a pause too. Its events replace those of the last Update, and the next Update replaces them in turn.
//
// At the end of the replay it returns [io.EOF]. After any other error, such as a [MismatchError] or a [PanicError], the state
// shows what the re-run came to, and Step returns the same error until a Seek succeeds.
func (p *Player[S, I]) Step() error {
	p.beginBatch()
	atEnd := p.Done()
	if !atEnd {
		p.playTo(p.Tick() + 1)
	}
	p.collectMessages()
	p.clock.hold()
	if atEnd && p.play.err == nil {
		return io.EOF
	}
	return p.play.err
}

// Seek moves, either way, to just before tick t, from Start to End. It re-runs the play since the last keyframe, whose events
// are not reported. That is at most ten seconds for a small state, and may be the whole match for a large one, which
// [Player.BeginSeek] spreads over frames. Seek cancels a seek that is under way.
func (p *Player[S, I]) Seek(t kernel.Tick) (err error) {
	if err := p.prepareSeek(t); err != nil {
		return err
	}
	play := p.play
	k, err := play.source.Index.Find(play.file, t)
	if err != nil {
		return locate(err, play.file.Offset(), k.Tick)
	}
	defer p.land()
	defer play.catch(&err)
	switch {
	case play.leadsTo(t, k):
	case play.source.IsInit(k):
		p.rewind(play, k)
	default:
		play.forgetInputs()
		play.err = play.load(k)
	}
	return play.runTo(t)
}

func (p *Player[S, I]) prepareSeek(t kernel.Tick) error {
	if t < p.replay.Start() || t > p.replay.End() {
		return fmt.Errorf("replays: cannot seek to tick %d; use %d to %d", t, p.replay.Start(), p.replay.End())
	}
	if p.seeking != nil {
		p.seeking.Cancel()
	}
	return nil
}

// land ends a seek. The view shows the new state, and is told nothing of the ticks on the way.
func (p *Player[S, I]) land() {
	p.beginBatch()
	p.steps = 0
	p.previous.forget()
	p.mail.moveTo(p.Tick())
	p.clock.hold()
}

// rewind moves a playback to the state that Init gave, whose position in the file is first.
func (p *Player[S, I]) rewind(play *playback[S, I], first replayfile.Position) {
	play.sim.CopyFrom(p.origin)
	play.forgetInputs()
	play.readFrom(first)
	play.err = nil
}
