package timeline

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// NewStream returns an empty stream. Until its first record comes, its seats are predicted to hold the zero input.
func (t *Timeline[S, I]) NewStream(seats uint64, start int64) *Stream {
	var idle []byte
	for range bits.OnesCount64(seats) {
		idle = t.format.append(idle, t.format.idle)
	}
	s := &Stream{
		Log: inputlog.New(start, idle, len(idle)), Seats: seats, Start: start, End: Open,
		format: &t.format, checked: start,
	}
	if t.format.budget.PerSecond > 0 {
		s.accounts = make([]budget.Account, bits.OnesCount64(seats))
	}
	return s
}

// Ready reports whether each seat of the local stream has its next input.
func (t *Timeline[S, I]) Ready(s *Stream) bool {
	for seats := s.Seats; seats != 0; seats &= seats - 1 {
		if !t.config.Ready(kernel.Seat(bits.TrailingZeros64(seats)), kernel.Tick(s.Log.End())) {
			return false
		}
	}
	return true
}

// Pull asks the game for the local stream's next inputs and appends them to a record.
func (t *Timeline[S, I]) Pull(record []byte, s *Stream) ([]byte, error) {
	tick := kernel.Tick(s.Log.End())
	for seats := s.Seats; seats != 0; seats &= seats - 1 {
		seat := kernel.Seat(bits.TrailingZeros64(seats))
		t.pulled = t.config.Input(seat, tick)
		if t.format.size > 0 { // it is within the limit, and costs nothing of a budget
			record = t.inputType.Append(record, &t.pulled)
			continue
		}
		t.encoded = t.inputType.Append(t.encoded[:0], &t.pulled)
		if len(t.encoded) > t.config.MaxInput {
			return nil, fmt.Errorf("the input of seat %d on tick %d takes %d bytes and Config.MaxInput is %d; send less on one tick, or raise the limit",
				seat, tick, len(t.encoded), t.config.MaxInput)
		}
		if s.accounts != nil && !s.spend(bits.OnesCount64(s.Seats^seats), int64(tick), t.encoded) {
			t.config.OverBudget(seat, tick, t.pulled)
			t.encoded = append(t.encoded[:0], t.format.idle...)
		}
		record = t.format.append(record, t.encoded)
	}
	return record, nil
}

// load fills t.inputs for the next tick of a simulation, and returns the seats that are present.
func (t *Timeline[S, I]) load(sim *kernel.Sim[S, I], streams []*Stream) (present uint64) {
	tick := int64(sim.Tick())
	t.stepping = tick
	for _, s := range streams {
		if !s.Plays(tick) {
			continue
		}
		if guess := t.game.Predict != nil && tick >= s.Log.End(); guess || !s.Log.Holds(&s.loaded, tick) {
			t.reload(sim, s, guess)
		}
		present |= s.present
	}
	return present
}

func (t *Timeline[S, I]) reload(sim *kernel.Sim[S, I], s *Stream, guess bool) {
	record := s.Log.Seek(&s.loaded, int64(sim.Tick())).Record
	if s.present = 0; len(record) > 0 {
		s.present = s.Seats
	}
	if guess {
		t.predict(sim, s, record)
	} else {
		t.decode(s, record)
	}
}

func (t *Timeline[S, I]) decode(s *Stream, record []byte) {
	r := wire.NewReader(record)
	for seats := s.Seats; seats != 0 && len(record) > 0; seats &= seats - 1 {
		t.mustDecode(t.inputType.DecodeInto(t.format.next(&r), &t.inputs[bits.TrailingZeros64(seats)]))
	}
}

// mustDecode is for inputs that have been checked or encoded here, which only a faulty LoadState can refuse.
func (t *Timeline[S, I]) mustDecode(err error) {
	if err != nil {
		panic(fmt.Errorf("an input does not load from its own encoding: %w", err))
	}
}

// predict applies the game's own rule, and remembers the answer to compare with the truth.
func (t *Timeline[S, I]) predict(sim *kernel.Sim[S, I], s *Stream, last []byte) {
	tick := int64(sim.Tick())
	if s.guesses == nil {
		s.guesses = make([][]byte, t.config.Window+t.config.RunAhead+1)
	}
	guess := s.guess(tick)
	*guess = (*guess)[:0]
	t.decode(s, last)
	for seats := s.Seats; seats != 0 && len(last) > 0; seats &= seats - 1 {
		seat := bits.TrailingZeros64(seats)
		own := t.inputs[seat]
		t.inputs[seat] = t.game.Predict(sim.State(), kernel.Seat(seat), own, int(tick-s.Log.End())+1)
		t.encoded = t.inputType.Append(t.encoded[:0], &t.inputs[seat])
		t.inputs[seat] = own
		*guess = t.format.append(*guess, t.encoded)
		t.mustDecode(t.inputType.DecodeInto(t.encoded, &t.inputs[seat]))
	}
	s.loaded = inputlog.Cursor{}
}

func (s *Stream) guess(tick int64) *[]byte { return &s.guesses[tick%int64(len(s.guesses))] }

// FirstWrong compares a stream's new records with what was run in their place. It returns the first tick that was
// run wrongly, or the next tick to run.
func (t *Timeline[S, I]) FirstWrong(s *Stream) int64 {
	from, end := s.checked, min(s.Log.End(), t.Tick())
	s.checked = s.Log.End()
	switch {
	case from >= end:
	case s.guesses == nil:
		// The last record was repeated, so the first change is the first mistake.
		if tick := s.Log.NextChange(from); tick < end {
			return tick
		}
	default:
		for tick := from; tick < end; tick++ {
			if !bytes.Equal(*s.guess(tick), s.Log.At(tick).Record) {
				return tick
			}
		}
	}
	return t.Tick()
}
