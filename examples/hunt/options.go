package hunt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"

	"github.com/isotick/isotick/kernel"
)

// Options are the settings of a match, which every client gets. With the zero value the match never ends.
type Options struct {
	// Ticks ends the match after this many.
	Ticks kernel.Tick `json:"ticks,omitempty"`
	// Kills ends the match when one player has this many.
	Kills int32 `json:"kills,omitempty"`
	// Map chooses the walls. Each number gives another arena.
	Map uint32 `json:"map,omitempty"`
}

// Match returns a match with these options. Under package replica, the server's secret seed takes the place of this one.
func (o Options) Match(seats int, seed uint64) kernel.Match {
	data, _ := json.Marshal(o) // integers always marshal
	return kernel.Match{Seats: seats, Seed: seed, Options: data}
}

func readOptions(data []byte) (Options, error) {
	var o Options
	if len(data) == 0 {
		return o, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, fmt.Errorf(`hunt: Match.Options: %w; write them as {"ticks":18000,"kills":20,"map":1}`, err)
	}
	if rest := bytes.TrimSpace(data[decoder.InputOffset():]); len(rest) > 0 {
		return o, fmt.Errorf("hunt: Match.Options has %d bytes after its closing brace; remove them", len(rest))
	}
	if o.Ticks < 0 || o.Ticks > math.MaxInt32 {
		return o, fmt.Errorf("hunt: Options.Ticks is %d; use up to %d, or 0 for no limit", o.Ticks, math.MaxInt32)
	}
	if o.Kills < 0 {
		return o, fmt.Errorf("hunt: Options.Kills is %d; use a number of kills, or 0 for no limit", o.Kills)
	}
	return o, nil
}

// secondsLeft returns the time that is left before a tick, rounded up.
func (o Options) secondsLeft(t kernel.Tick) int32 {
	return int32((max(o.Ticks-t, 0) + TickRate - 1) / TickRate)
}
