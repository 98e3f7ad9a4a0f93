package replays

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// piecesPerFill is how much of a keyframe one unit of a seek decodes.
const piecesPerFill = 4

var errCanceled = errors.New("replays: the seek was canceled")

// seekStage is what a Seeking does next.
type seekStage uint8

const (
	searching seekStage = iota // for the keyframe
	forking                    // the spare playback from the player's
	reading                    // the keyframe's pieces
	filling                    // the spare simulation's pages
	running                    // the ticks up to the target
	over                       // it has arrived, failed or been canceled
)

// Seeking is a seek that is spread over frames. It works on a copy of the simulation, so its [Player] stays where it was, and
// can be drawn, stepped and updated, until the seek is done.
type Seeking[S, I any] struct {
	player *Player[S, I]
	target kernel.Tick
	stage  seekStage
	err    error

	search  replayfile.Search
	pieces  replayfile.Pieces
	buffer  snapshot.Buffer
	filling *schema.Filling

	filled     int         // the pieces that have been decoded
	from, next kernel.Tick // the first tick to re-run, and the next
}

// BeginSeek is [Player.Seek] for a game that draws meanwhile. It does none of the work: call [Seeking.Work] for as long as
// each frame can spare. It cancels a seek that is under way.
func (p *Player[S, I]) BeginSeek(t kernel.Tick) (*Seeking[S, I], error) {
	if err := p.prepareSeek(t); err != nil {
		return nil, err
	}
	p.seeking = &Seeking[S, I]{player: p, target: t, search: p.play.source.Index.Search(t)}
	return p.seeking, nil
}

// Work does one small unit of the seek: it reads a chunk, decodes 256 KiB of a [kernel.Paged], runs a tick, or copies or
// decodes the state outside its pages. The last unit moves the player, whose State pointer stays the same, and Work then
// reports true. After an error, or after Cancel, the player has not moved and Work returns an error from then on.
func (s *Seeking[S, I]) Work() (done bool, err error) {
	if s.stage != over {
		s.err = s.unit()
		if s.err != nil {
			s.end()
		}
	}
	return s.arrived(), s.err
}

// Progress returns the part of the work that is done. It rises from 0 to 1.
func (s *Seeking[S, I]) Progress() float64 {
	if s.arrived() {
		return 1
	}
	done := int64(s.pieces.Read+s.filled) + int64(s.next-s.from)
	total := int64(2*s.pieces.Count) + int64(s.target-s.from) + 1 // The last unit moves the player.
	return float64(done) / float64(total)
}

// Cancel gives up the seek and frees what it holds. It does nothing once the seek is over.
func (s *Seeking[S, I]) Cancel() {
	if s.stage != over {
		s.err = errCanceled
		s.end()
	}
}

func (s *Seeking[S, I]) arrived() bool { return s.stage == over && s.err == nil }

func (s *Seeking[S, I]) end() {
	s.stage = over
	s.buffer = snapshot.Buffer{}
	s.filling = nil
	if spare := s.player.spare; spare != nil {
		control.Of(spare.sim).Storage.ReleasePages()
	}
}

func (s *Seeking[S, I]) unit() (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = newPanicError(s.next, v)
		}
	}()
	switch s.stage {
	case searching:
		return s.findKeyframe()
	case forking:
		s.fork()
		return nil
	case reading:
		return s.read()
	case filling:
		return s.fill()
	default:
		return s.run()
	}
}

func (s *Seeking[S, I]) findKeyframe() error {
	p := s.player
	if !s.search.Done {
		if err := s.search.Step(p.play.file); err != nil {
			return locate(err, p.play.file.Offset(), s.search.Best.Tick)
		}
		return nil
	}
	if p.spare == nil {
		spare := newPlayback[S](p.play.source, p.play.inputType)
		spare.sim = p.play.sim.Clone()
		p.spare = spare
	}
	s.stage = forking
	return nil
}

// fork chooses where the re-run begins: where the player stands, at Init, or at the keyframe.
func (s *Seeking[S, I]) fork() {
	p, k := s.player, s.search.Best
	s.from = k.Tick
	s.stage = running
	switch {
	case p.play.leadsTo(s.target, k):
		s.from = p.Tick()
		p.spare.copyFrom(p.play)
	case p.play.source.IsInit(k):
		p.rewind(p.spare, k)
	default:
		if p.play.err == nil {
			p.spare.sim.CopyFrom(p.play.sim) // The pages that the keyframe has too then stay shared.
		}
		s.pieces = replayfile.PiecesOf(k)
		s.stage = reading
	}
	s.next = s.from
}

func (s *Seeking[S, I]) read() error {
	spare, k := s.player.spare, s.search.Best
	if s.pieces.Done() {
		return s.beginLoad()
	}
	piece, err := s.pieces.Next(spare.file)
	if err != nil {
		return locate(err, spare.file.Offset(), k.Tick)
	}
	s.buffer.Grow(s.pieces.Count * len(piece))
	s.buffer.Add(piece)
	return nil
}

func (s *Seeking[S, I]) beginLoad() (err error) {
	spare, k := s.player.spare, s.search.Best
	defer func() {
		if v := recover(); v != nil {
			err = notLoaded(k, fmt.Errorf("the game panicked: %v", v))
		}
	}()
	h, state, err := s.buffer.Parse()
	if err != nil {
		return notLoaded(k, err)
	}
	if err := spare.source.CheckKeyframe(&h, k); err != nil {
		return locate(err, k.Offset, k.Tick)
	}
	s.filling, err = control.Of(spare.sim).Storage.BeginLoad(&h, state)
	if err != nil {
		return notLoaded(k, err)
	}
	s.stage = filling
	return nil
}

func (s *Seeking[S, I]) fill() error {
	spare, k := s.player.spare, s.search.Best
	done, err := s.filling.Work(piecesPerFill * replayfile.PartSize)
	if err != nil {
		return notLoaded(k, err)
	}
	s.filled = max(s.pieces.Count-replayfile.Parts(s.filling.Left()), 0)
	if done {
		s.buffer = snapshot.Buffer{}
		spare.forgetInputs()
		spare.readFrom(k)
		spare.err = nil
		s.stage = running
	}
	return nil
}

// run reads a chunk or runs a tick, and at the target moves the player. No repair lies on the way, since each has a keyframe.
func (s *Seeking[S, I]) run() error {
	p := s.player
	if s.next == s.target {
		p.play.copyFrom(p.spare)
		p.land()
		s.end()
		return nil
	}
	if p.spare.ticks.Left() == 0 {
		return p.spare.readChunk()
	}
	err := p.spare.advance()
	s.next = p.spare.sim.Tick()
	return err
}
