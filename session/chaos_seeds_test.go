package session_test

import (
	"errors"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/session"
)

// TestChaos is a simulation of the whole system. ISOTICK_SOAK=1 runs 100,000 seeds, and ISOTICK_SEEDS any other number,
// from ISOTICK_SEED on.
func TestChaos(t *testing.T) {
	playSeeds(t, testkit.SeedCount(200, 100_000), func(c *chaos) error {
		c.planPlot()
		return c.play()
	})
}

func TestChaosCatchesABrokenAgreement(t *testing.T) {
	for seed := range uint64(200) {
		c := newChaos(t, seed)
		c.onStart = func(p *player) { p.After = p.DropWithoutAsking }
		if err := c.play(); errors.Is(err, session.ErrDesync) && !c.hasDesync() {
			return
		}
	}
	t.Error("peers that drop a leaver where their own copy of its log ends were never caught")
}

// playSeeds plays a match for each seed, on all cores. It returns in how many matches each event was noted.
func playSeeds(t *testing.T, count uint64, play func(*chaos) error) map[string]int {
	return testkit.PlaySeeds(t, count, func(t *testing.T, seed uint64, events map[string]bool) error {
		c := newChaos(t, seed)
		c.events = events
		return play(c)
	})
}
