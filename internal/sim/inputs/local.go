package inputs

import (
	"fmt"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/kernel"
)

// Player is the game's callbacks for the seats that this peer plays.
type Player[I any] struct {
	Input      func(seat kernel.Seat, t kernel.Tick) I
	Ready      func(seat kernel.Seat, t kernel.Tick) bool
	OverBudget func(seat kernel.Seat, t kernel.Tick, input I) // the zero input is played in its place
	// HandsBack says that the game takes an input back, so that one past the size limit need not be an error.
	HandsBack bool
	// Lag returns what the lags of a tick's input are set to. With nil they are zero.
	Lag func(t kernel.Tick) kernel.Lag
}

// Local turns the local player's inputs into records.
type Local[I any] struct {
	player    Player[I]
	inputType *schema.Type[I]
	lags      schema.Lags[I]
	format    *roster.Format

	input   I // the last result of Player.Input; a field, so that taking its address does not allocate
	encoded []byte
}

// NewLocal returns a source of records in the given format.
func NewLocal[I any](p Player[I], inputType *schema.Type[I], format *roster.Format) *Local[I] {
	return &Local[I]{player: p, inputType: inputType, lags: lagsOf(inputType), format: format}
}

// Ready reports whether each seat of the local stream has its next input.
func (l *Local[I]) Ready(s *roster.Stream) bool {
	tick := kernel.Tick(s.Log.End())
	for _, seat := range s.SeatList {
		if !l.player.Ready(kernel.Seat(seat), tick) {
			return false
		}
	}
	return true
}

// Pull asks the game for the local stream's next inputs and appends them to a record.
func (l *Local[I]) Pull(record []byte, s *roster.Stream) ([]byte, error) {
	tick := kernel.Tick(s.Log.End())
	if l.format.Size == 0 {
		return l.pullSized(record, s, tick)
	}
	// An input of fixed size is always within the limit, and costs nothing of a budget.
	for _, seat := range s.SeatList {
		l.input = l.player.Input(kernel.Seat(seat), tick)
		if l.lags.Len() > 0 {
			setLag(&l.lags, &l.input, 0)
		}
		record = l.inputType.Append(record, &l.input)
	}
	return record, nil
}

// pullSized is Pull for inputs whose size varies.
func (l *Local[I]) pullSized(record []byte, s *roster.Stream, tick kernel.Tick) ([]byte, error) {
	for n, seat := range s.SeatList {
		if _, err := l.Read(seat, int64(tick)); err != nil {
			return nil, err
		}
		tooLarge := len(l.encoded) > l.format.MaxInput
		if !tooLarge && s.Spend(n, int64(tick), l.encoded) {
			record = l.format.Append(record, l.encoded)
		} else {
			l.Refuse(seat, int64(tick))
			record = l.format.Append(record, l.format.Idle)
		}
	}
	return record, nil
}

// Read asks the game for one seat's input, and returns its encoding, which is valid until the next call. An input past the
// size limit is an error, unless the game takes it back.
func (l *Local[I]) Read(seat int, tick int64) ([]byte, error) {
	l.input = l.player.Input(kernel.Seat(seat), kernel.Tick(tick))
	var lag kernel.Lag
	if l.player.Lag != nil {
		lag = l.player.Lag(kernel.Tick(tick))
	}
	setLag(&l.lags, &l.input, lag)
	l.encoded = l.inputType.Append(l.encoded[:0], &l.input)
	if len(l.encoded) > l.format.MaxInput && !l.player.HandsBack {
		return nil, fmt.Errorf("the input of seat %d on tick %d takes %d bytes and Config.MaxInput is %d; send less on one tick, or raise the limit",
			seat, tick, len(l.encoded), l.format.MaxInput)
	}
	return l.encoded, nil
}

// HandBack returns to the game an input that Read has encoded, and that will not be played.
func (l *Local[I]) HandBack(seat int, tick int64, encoded []byte) {
	var input I
	if err := l.inputType.Decode(encoded, &input); err != nil {
		panic(undecodable(err))
	}
	l.player.OverBudget(kernel.Seat(seat), kernel.Tick(tick), input)
}

// Refuse returns to the game the input that Read has just encoded.
func (l *Local[I]) Refuse(seat int, tick int64) {
	l.player.OverBudget(kernel.Seat(seat), kernel.Tick(tick), l.input)
}

// Format returns the layout of an encoded input. It is read only.
func (l *Local[I]) Format() *roster.Format { return l.format }
