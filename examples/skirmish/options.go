package skirmish

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/isotick/isotick/kernel"
)

// The limits of a match.
const (
	MinSeats = 2
	MaxSeats = 16
	MaxUnits = 200_000 // at the start
)

// Options are the settings of a match. The zero value starts each seat with a base and four workers.
type Options struct {
	// Units is how many there are in all at the start, bases and workers included. It is rounded up to give each seat
	// the same number, and at least five. The map grows with it.
	Units int `json:"units,omitempty"`
	// Ticks ends the match after this many, in favor of whoever leads. 0 means no limit.
	Ticks int `json:"ticks,omitempty"`
}

// Match returns a match with these options. A value out of range is reported when the match starts.
func (o Options) Match(seats int, seed uint64) kernel.Match {
	data, _ := json.Marshal(o) // integers always marshal
	return kernel.Match{Seats: seats, Seed: seed, Options: data}
}

func readOptions(m kernel.Match) (Options, error) {
	var o Options
	if len(m.Options) > 0 {
		if err := o.decode(m.Options); err != nil {
			return o, fmt.Errorf("skirmish: Match.Options: %w; build it with skirmish.Options.Match", err)
		}
	}
	const maxTicks = 1<<31 - 1 // so that a 32-bit peer reads the same options
	switch {
	case m.Seats < MinSeats || m.Seats > MaxSeats:
		return o, fmt.Errorf("skirmish: Match.Seats is %d; use %d to %d", m.Seats, MinSeats, MaxSeats)
	case o.Units < 0 || o.Units > MaxUnits:
		return o, fmt.Errorf("skirmish: Options.Units is %d; use 0 to %d", o.Units, MaxUnits)
	case o.Ticks < 0 || o.Ticks > maxTicks:
		return o, fmt.Errorf("skirmish: Options.Ticks is %d; use up to %d, or 0 for no limit", o.Ticks, maxTicks)
	}
	return o, nil
}

// decode refuses unknown fields and trailing text, because a setting that stood there would silently be zero.
func (o *Options) decode(data []byte) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF")) // some Windows editors begin a file with one
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(o)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the text ends before its closing brace")
	case err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0:
		return errors.New("there is text after the closing brace")
	}
	return err
}
