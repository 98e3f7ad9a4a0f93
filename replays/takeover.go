package replays

import (
	"fmt"
	"io"

	"github.com/isotick/isotick/kernel"
)

// Snapshot saves this point, for a session's Config.Resume: the replay is then taken over, and goes on as a live match. That works
// from every tick before the one on which the game has ended the match.
func (p *Player[S, I]) Snapshot() ([]byte, error) { return p.play.sim.MarshalBinary() }

// InputAt returns what a seat's player gave for any recorded tick, before Sanitize, and does not move the player. After a takeover,
// a session's Config.Input can call it for the seats that are to play as they did.
//
// The input is read only, and valid until the next call. It is the zero value for a seat that was absent, and with an error.
// From the end of the replay on, the error is [io.EOF].
func (p *Player[S, I]) InputAt(seat kernel.Seat, t kernel.Tick) (input I, err error) {
	if seatCount := len(p.play.inputs); seat < 0 || int(seat) >= seatCount {
		return input, fmt.Errorf("replays: there is no seat %d; use 0 to %d", seat, seatCount-1)
	}
	if t >= p.replay.End() {
		return input, io.EOF
	}
	if err := p.readFrame(t); err != nil {
		p.frames = nil
		return input, err
	}
	return p.frames.frame.Inputs[seat], nil
}

// readFrame makes a tick the frame reader's last. It reads on to a tick that is up to a second ahead, and jumps to any other.
func (p *Player[S, I]) readFrame(t kernel.Tick) (err error) {
	second := kernel.Tick(p.replay.info.TickRate)
	if p.frames == nil || t < p.frames.next-1 || t > p.frames.next+second {
		p.frames, err = newFrameReader[I](p.replay, t)
	}
	for err == nil && p.frames.next <= t {
		err = p.frames.read()
	}
	return err
}
