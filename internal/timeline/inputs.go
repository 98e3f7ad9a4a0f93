package timeline

import (
	"fmt"
	"math/bits"

	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/kernel"
)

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
		if t.roster.format.size > 0 { // it is within the limit, and costs nothing of a budget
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
			t.encoded = append(t.encoded[:0], t.roster.format.idle...)
		}
		record = t.roster.format.append(record, t.encoded)
	}
	return record, nil
}

// load fills t.inputs for the next tick of a simulation, and returns the seats that are present.
func (t *Timeline[S, I]) load(sim *kernel.Sim[S, I]) (present uint64) {
	t.stepping = int64(sim.Tick())
	if t.roster.load(t.stepping); t.roster.predicts {
		for _, s := range t.roster.streams {
			if s.Plays(t.stepping) && t.stepping >= s.Log.End() {
				t.predict(sim, s)
			}
		}
	}
	return t.roster.present
}

// mustDecode is for inputs that have been checked or encoded here, which only a faulty LoadState can refuse.
func mustDecode(err error) {
	if err != nil {
		panic(fmt.Errorf("an input does not load from its own encoding: %w", err))
	}
}

// predict applies the game's own rule to a stream's last inputs, and remembers the answer to compare with the truth.
func (t *Timeline[S, I]) predict(sim *kernel.Sim[S, I], s *Stream) {
	tick := int64(sim.Tick())
	if s.guesses == nil {
		s.guesses = make([][]byte, t.config.Window+t.config.RunAhead+1)
	}
	guess := s.guess(tick)
	*guess = (*guess)[:0]
	for seats := s.present; seats != 0; seats &= seats - 1 {
		seat := bits.TrailingZeros64(seats)
		own := t.inputs[seat]
		t.inputs[seat] = t.game.Predict(sim.State(), kernel.Seat(seat), own, int(tick-s.Log.End())+1)
		t.encoded = t.inputType.Append(t.encoded[:0], &t.inputs[seat])
		t.inputs[seat] = own
		*guess = t.roster.format.append(*guess, t.encoded)
		mustDecode(t.inputType.DecodeInto(t.encoded, &t.inputs[seat]))
	}
	s.loaded = inputlog.Cursor{}
}
