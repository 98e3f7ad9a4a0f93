package view_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

const raceLength = time.Minute

var (
	predictingModes = []string{"rollback", "hosted", "RunAhead"}
	frameRates      = []time.Duration{20, 30, 45, 60, 144}
)

// strides measures how far a thing is drawn to move from one frame to the next.
type strides struct {
	begun   bool
	last    view.Vec2
	largest float64
}

func distance(a, b view.Vec2) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

func (s *strides) add(at view.Vec2) {
	if s.begun {
		s.largest = max(s.largest, distance(at, s.last))
	}
	s.last, s.begun = at, true
}

// interpolated is what a view without a Smoother draws.
func interpolated(previous, current view.Vec2, alpha float64) view.Vec2 {
	return view.Vec2{X: previous.X + (current.X-previous.X)*alpha, Y: previous.Y + (current.Y-previous.Y)*alpha}
}

// comparison draws one position of a match both with and without a Smoother.
type comparison struct {
	position        func(*race) view.Vec2
	smoother        view.Smoother[int, view.Vec2]
	plain, smoothed strides
	frames, differ  int
}

func (c *comparison) draw(match view.Match[race], now time.Time) {
	c.smoother.Frame(match, now)
	previous, current := c.position(match.Previous()), c.position(match.State())
	c.plain.add(interpolated(previous, current, match.Alpha()))
	c.smoothed.add(c.smoother.At(0, previous, current))
	c.frames++
	if distance(c.plain.last, c.smoothed.last) > 1e-9 {
		c.differ++
	}
}

func runnerAt(seat int) func(*race) view.Vec2 {
	return func(s *race) view.Vec2 { return view.Vec2Of(s.Runners[seat].Pos) }
}

func flyAt(s *race) view.Vec2 { return view.Vec2Of(s.Fly) }

// inEachModeAndRate runs a test on seat 0's peer of a race.
func inEachModeAndRate(t *testing.T, input func(kernel.Seat, kernel.Tick) stick, test func(*testing.T, *raceArena, *racer)) {
	for _, mode := range predictingModes {
		for _, rate := range frameRates {
			t.Run(fmt.Sprintf("%s/%dHz", mode, rate), func(t *testing.T) {
				a, p := startRace(t, mode, input)
				p.Frame = time.Second / rate
				a.Run(time.Second)
				test(t, a, p)
				testkit.OK(t, p.Err)
			})
		}
	}
}

func TestCorrectionsOfARealMatchAreSpreadOverFrames(t *testing.T) {
	inEachModeAndRate(t, restless, func(t *testing.T, a *raceArena, p *racer) {
		opponent, fly := comparison{position: runnerAt(1)}, comparison{position: flyAt}
		p.After = func() {
			opponent.draw(p.Session, a.Net.Now())
			fly.draw(p.Session, a.Net.Now())
		}
		a.Run(raceLength)
		ordinary := runSpeed.Float64() * 60 * p.Frame.Seconds()
		t.Logf("an ordinary stride is %.1f; the largest is %.1f plain and %.1f smoothed; the fly is off in %d frames of %d",
			ordinary, opponent.plain.largest, opponent.smoothed.largest, fly.differ, fly.frames)

		// Each frame shows its share of the fade, and a second correction may come before the first has faded.
		share := float64(p.Frame) / float64(view.DefaultFade)
		allowed := ordinary + 1.5*share*opponent.plain.largest
		if p.Frame > time.Second/60 && p.Delay() > 0 {
			// A frame of several ticks shows a correction to the ticks that are run ahead, if no rollback comes with it.
			allowed += float64(p.Delay()) * runSpeed.Float64()
		}
		if opponent.smoothed.largest > min(allowed, 0.8*opponent.plain.largest) {
			t.Errorf("the largest stride is %.1f, want at most %.1f", opponent.smoothed.largest, allowed)
		}
		if p.Frame <= time.Second/60 && fly.differ > 0 {
			t.Errorf("the fly is never corrected, and is off in %d frames", fly.differ)
		}
	})
}

func TestMovementIsExactWhenNothingIsCorrected(t *testing.T) {
	inEachModeAndRate(t, steady, func(t *testing.T, a *raceArena, p *racer) {
		fly := comparison{position: flyAt}
		p.After = func() { fly.draw(p.Session, a.Net.Now()) }
		a.Run(10 * time.Second)
		if fly.differ > 0 || fly.plain.largest == 0 {
			t.Errorf("the fly moves up to %v, and is off in %d frames of %d", fly.plain.largest, fly.differ, fly.frames)
		}
	})
}

func TestAHeadingOfARealMatchIsSmoothedAcrossTheHalfTurn(t *testing.T) {
	a, p := startRace(t, "rollback", restless)
	var headings view.Smoother[kernel.Seat, view.Angle]
	var last view.Angle
	var largest float64
	frames, halfTurns := 0, 0
	p.After = func() {
		previous, current := view.AngleOf(p.Previous().Runners[1].Heading), view.AngleOf(p.State().Runners[1].Heading)
		if math.Abs(float64(current-previous)) > math.Pi {
			halfTurns++
		}
		headings.Frame(p.Session, a.Net.Now())
		drawn := headings.At(1, previous, current)
		if frames > 0 {
			largest = max(largest, math.Abs(math.Remainder(float64(drawn-last), 2*math.Pi)))
		}
		last = drawn
		frames++
	}
	a.Run(raceLength)
	if halfTurns == 0 || largest > 0.35 {
		t.Errorf("it crosses the half turn %d times, and turns up to %.2f in a frame; a tick turns it by 0.1", halfTurns, largest)
	}
}

func TestAReplicaIsSmoothedOnceAndByItsClient(t *testing.T) {
	network := netsim.New(1, raceLink)
	rules := replica.Rules[race]{}
	config := session.Config[race, stick]{Match: kernel.Match{Seats: 2}, Owners: []peer.ID{1, 2}, Transport: network.Endpoint(raceServer)}
	server := testkit.Must(replica.Serve(raceGame, rules, config, replica.ServerOptions{Seed: 1}))
	join := func(id peer.ID) *replica.Client[race, stick] {
		config := session.Config[race, stick]{Transport: network.Endpoint(id), Input: restless}
		return testkit.Must(replica.Join(raceGame, rules, config, replica.Options{Server: raceServer}))
	}
	first, second := join(1), join(2)

	var tagged, untagged [2]comparison
	for seat := range tagged {
		tagged[seat].position = runnerAt(seat)
		untagged[seat].position = func(s *race) view.Vec2 { return view.Vec2Of(s.Runners[seat].Untagged) }
	}
	for frame := range 60 * int(raceLength.Seconds()) {
		network.Advance(time.Second / 60)
		testkit.OK(t, server.Update(network.Now()))
		testkit.OK(t, first.Update(network.Now()))
		testkit.OK(t, second.Update(network.Now()))
		if frame < 120 {
			continue
		}
		for seat := range tagged {
			tagged[seat].draw(first, network.Now())
			untagged[seat].draw(first, network.Now())
		}
	}
	for seat := range tagged {
		smoothed, plain := tagged[seat].smoothed.largest, untagged[seat].plain.largest
		t.Logf("seat %d's largest stride is %.1f untagged and %.1f tagged", seat, plain, smoothed)
		if tagged[seat].differ > 0 || smoothed == 0 || smoothed > 0.6*plain {
			t.Errorf("seat %d is smoothed again in %d frames", seat, tagged[seat].differ)
		}
	}
}
