package brawl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// MaxStocks is the most stocks that a fighter can begin with.
const MaxStocks = 99

// Options are the settings of a match. The zero value is three stocks and no time limit.
type Options struct {
	Stocks int32 `json:"stocks,omitempty"`
	// Ticks ends the match after this many, in favor of [State.Leader].
	Ticks kernel.Tick `json:"ticks,omitempty"`
}

// Match returns a match with these options. A value out of range is reported when the match starts.
func (o Options) Match(seats int, seed uint64) kernel.Match {
	data, _ := json.Marshal(o) // integers always marshal
	return kernel.Match{Seats: seats, Seed: seed, Options: data}
}

func readOptions(data []byte) (Options, error) {
	var o Options
	if len(data) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&o); err != nil {
			return o, fmt.Errorf(`brawl: Match.Options: %w; write them as {"stocks":3,"ticks":18000}`, err)
		}
		if !json.Valid(data) {
			return o, fmt.Errorf("brawl: Match.Options goes on after its closing brace, at byte %d; remove the rest", decoder.InputOffset())
		}
	}
	o.Stocks = cmp.Or(o.Stocks, 3)
	switch {
	case o.Stocks < 1 || o.Stocks > MaxStocks:
		return o, fmt.Errorf("brawl: Options.Stocks is %d; use 1 to %d", o.Stocks, MaxStocks)
	case o.Ticks < 0:
		return o, fmt.Errorf("brawl: Options.Ticks is %d; use a number of ticks, or 0 for no limit", o.Ticks)
	}
	return o, nil
}
