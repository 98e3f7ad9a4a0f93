package duel

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/isotick/isotick/kernel"
)

// Options are the settings of a match. The zero value is the best of three rounds of 60 seconds.
type Options struct {
	RoundsToWin  int `json:"roundsToWin,omitempty"`  // up to 99; 0 means 2
	RoundSeconds int `json:"roundSeconds,omitempty"` // up to 3,600; 0 means 60

	// TickLimit ends the match after this many ticks, in favor of whoever leads. 0 means no limit.
	TickLimit kernel.Tick `json:"tickLimit,omitempty"`
	// Rematch starts another bout whenever one is won, so that only TickLimit ends the match.
	Rematch bool `json:"rematch,omitempty"`
}

// Match returns a match with these options. A value out of range is reported when the match starts.
func (o Options) Match(seed uint64) kernel.Match {
	data, _ := json.Marshal(o) // integers and booleans always marshal
	return kernel.Match{Seats: Seats, Seed: seed, Options: data}
}

func readOptions(data []byte) (Options, error) {
	var o Options
	if len(data) > 0 {
		if err := decodeStrictly(data, &o); err != nil {
			return o, fmt.Errorf("duel: Match.Options: %w; build it with duel.Options.Match", err)
		}
	}
	o.RoundsToWin = cmp.Or(o.RoundsToWin, 2)
	o.RoundSeconds = cmp.Or(o.RoundSeconds, 60)
	if o.TickLimit < 0 {
		return o, fmt.Errorf("duel: Options.TickLimit is %d; use a number of ticks, or 0 for no limit", o.TickLimit)
	}
	err := cmp.Or(
		within("RoundsToWin", o.RoundsToWin, 1, 99),
		within("RoundSeconds", o.RoundSeconds, 1, 3600),
	)
	if err != nil {
		return o, fmt.Errorf("duel: Options.%w", err)
	}
	return o, nil
}
