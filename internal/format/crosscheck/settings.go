package crosscheck

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// byText returns a question whose answers are the same if they read the same.
func byText(topic Topic, show func(*witness) string) question {
	return question{topic, func(a, b *witness) bool { return show(a) == show(b) }, func(w, _ *witness) string { return show(w) }}
}

var settingQuestions = []question{
	byText(TopicGame, func(w *witness) string {
		return fmt.Sprintf("%q version %q at %d ticks a second", w.info.Game, w.info.Version, w.info.TickRate)
	}),
	{
		TopicTypes,
		func(a, b *witness) bool {
			return a.view.State.Equal(b.view.State.Graph) && a.view.Input.Equal(b.view.Input.Graph)
		},
		func(w, _ *witness) string {
			return fmt.Sprintf("state schema %016x and input schema %016x", w.view.State.Hash(), w.view.Input.Hash())
		},
	},
	byText(TopicMatchID, func(w *witness) string { return fmt.Sprint(w.info.MatchID) }),
	byText(TopicSeats, func(w *witness) string { return fmt.Sprint(w.info.Match.Seats) }),
	byText(TopicSeed, func(w *witness) string { return fmt.Sprint(w.info.Match.Seed) }),
	{
		TopicOptions,
		func(a, b *witness) bool { return bytes.Equal(a.info.Match.Options, b.info.Match.Options) },
		func(w, _ *witness) string { return showBytes(w.info.Match.Options) },
	},
}

var ownersQuestion = byText(TopicOwners, func(w *witness) string { return fmt.Sprint("peers ", w.info.Owners) })

// compareSettings returns the replays that are of one match.
func compareSettings(all []*witness) []*witness {
	left := slices.Clone(all)
	for _, q := range settingQuestions {
		q.ask(left)
		left = standing(left)
	}
	// Seats can change hands, so owners are compared only between replays that begin together.
	// A server gives seats away between ticks, so even those may rightly differ in a hosted match.
	if !slices.ContainsFunc(left, func(w *witness) bool { return !w.hosted() }) {
		return left
	}
	var together []*witness
	for _, first := range left {
		together = keep(together, left, func(w *witness) bool { return w.info.Start == first.info.Start && len(w.info.Owners) > 0 })
		ownersQuestion.ask(together)
	}
	return standing(left)
}

// showBytes quotes data. If it is long, a hash stands for the rest.
func showBytes(data []byte) string {
	const most = 100
	if len(data) > most {
		return fmt.Sprintf("%q… (%d bytes, hash %016x)", data[:most], len(data), xxhash.Sum64(data))
	}
	return fmt.Sprintf("%q", data)
}
