package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"strconv"
	"testing"
	"time"

	"github.com/leanovate/gopter"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/proptest/replicacheck"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// The properties of a game under package replica, which a [ReplicaSuite] checks along with [ReadOnly] and [NoPanic].
const (
	NoLeak       Property = "nothing leaks to a client"
	TrueValues   Property = "a client holds only values that the server had"
	Convergence  Property = "a client converges once faults stop"
	NoCorrection Property = "a lone player is never corrected"
	Entries      Property = "entries and exits alternate"
	Audience     Property = "events show once, to their audience"
	ByteCap      Property = "the cap is never passed"
)

// ReplicaSuite tests one game under its [replica.Rules]. Make it with [NewReplica]; every field is optional. It relies on the
// game being deterministic, which [Check] tests.
type ReplicaSuite[S, I any] struct {
	// Vary changes a copy of the server's state in ways that a seat must not notice, such as moving an enemy that is behind a
	// wall or shuffling the deck. See and the rules of the events are asked about the copy, and the seat must be sent the same
	// bytes. Without Vary the rules are trusted, and [NoLeak] tests only that what they and the tags hide stays hidden.
	//
	// The seat is negative for the spectator. Vary must not remove an entity that the seat has just lost sight of, since the
	// seat is told whether that has left or was removed.
	Vary func(state *S, seat kernel.Seat, seed uint64)
	// Spectator adds a client that has no seat, for a game that admits one.
	Spectator bool

	// These are as in [Suite].
	Match    kernel.Match
	Snapshot []byte
	Inputs   gopter.Gen
	Bot      func(seat kernel.Seat, seed uint64) func(state *S) I
	Seed     uint64
	Dir      string

	// Runs is the number of matches on a bad network, each of which is followed by one of a lone player. 0 means 8.
	Runs int
	// Ticks is the length of each match that does not end sooner. 0 means six seconds' worth, and at least 120.
	Ticks int

	game  kernel.Game[S, I]
	rules replica.Rules[S]
}

const (
	replicaRuns = 8
	// A match lasts replicaSeconds, and at least leastReplicaTicks.
	replicaSeconds, leastReplicaTicks = 6, 120
	// crowdSeats is the most seats that a match has unless the suite sets them.
	crowdSeats = 24
)

// CheckReplica fails the test unless the game has every property of a [ReplicaSuite]. It is NewReplica(g, r).Check(t).
func CheckReplica[S, I any](t testing.TB, g kernel.Game[S, I], r replica.Rules[S]) {
	t.Helper()
	NewReplica(g, r).Check(t)
}

// NewReplica returns a suite with the defaults.
func NewReplica[S, I any](g kernel.Game[S, I], r replica.Rules[S]) *ReplicaSuite[S, I] {
	return &ReplicaSuite[S, I]{game: g, rules: r}
}

// Check is Run for a test: it logs the [Coverage], or stops the test with the error.
func (s *ReplicaSuite[S, I]) Check(t testing.TB) {
	t.Helper()
	coverage, err := s.Cover()
	if err != nil {
		t.Fatalf("%v", err)
		return
	}
	t.Logf("%s", coverage)
}

// Run plays matches until one fails, and returns a [*Failure] for it. Any other error says that the game, the rules or the suite
// are set up wrongly. A property that it had to skip is reported through package log.
func (s *ReplicaSuite[S, I]) Run() error {
	coverage, err := s.Cover()
	for _, p := range coverage.Properties {
		if err == nil && p.Skipped != "" {
			log.Printf("simtest: %s: %q: %s", coverage.Game, p.Property, p.status())
		}
	}
	return err
}

// Cover is Run for a caller that wants to know what was tested, up to the failure if there is one. It logs nothing.
func (s *ReplicaSuite[S, I]) Cover() (Coverage, error) {
	seed, soak, err := environment(s.Seed)
	if err != nil {
		return Coverage{}, err
	}
	settings := &Suite[S, I]{
		Match: s.Match, Snapshot: s.Snapshot, Inputs: s.Inputs, Bot: s.Bot, Runs: s.Runs, Ticks: s.Ticks, Dir: s.Dir, game: s.game,
	}
	c, err := newChecker(settings, seed)
	if err != nil {
		return Coverage{}, err
	}
	r := &replicaRun[S, I]{checker: c, suite: s, covered: newReplicaTally(s.game.Name, seed)}
	began := time.Now()
	runs := cmp.Or(s.Runs, replicaRuns)
	for index := 0; err == nil && (index < runs || time.Since(began) < soak); index++ {
		if index == runs {
			c.soak = soak
		}
		err = r.playPair(index)
	}
	return r.covered.report(), err
}

// replicaRun is one run of a ReplicaSuite.
type replicaRun[S, I any] struct {
	*checker[S, I]
	suite   *ReplicaSuite[S, I]
	covered *replicaTally
	played  script[I] // the match that has failed
}

// replicaPlay is replicacheck.Play or replicacheck.PlayAlone.
type replicaPlay[S, I any] func(*replicacheck.Setup[S, I]) (*replicacheck.Result[I], error)

// playPair plays a match on a bad network, and one of a lone player.
func (r *replicaRun[S, I]) playPair(index int) error {
	seatCount := r.seatsFor(index)
	err := r.play(index, seatCount, replicacheck.Play[S, I])
	// Many games assume two seats without saying so.
	f, failed := errors.AsType[*Failure](err)
	if failed && f.Property == NoPanic && seatCount > r.Match.Seats && r.game.MaxSeats == 0 {
		r.covered.Notes = append(r.covered.Notes, fmt.Sprintf("no match had %d seats, because the game does not run with them", seatCount))
		r.extraSeats = 0
		return r.playPair(index)
	}
	if err == nil {
		err = r.play(index, seatCount, replicacheck.PlayAlone[S, I])
	}
	if f, failed := errors.AsType[*Failure](err); failed {
		f.Replay, f.saveErr = r.save(r.played)
	}
	return err
}

// seatsFor gives most matches more seats than two, so that a seat can have both allies and enemies.
func (r *replicaRun[S, I]) seatsFor(index int) int {
	seatCount := r.Match.Seats
	switch {
	case r.triesFull && index%8 == 2:
		seatCount = min(r.mostSeats(), crowdSeats)
	case index%3 != 0:
		seatCount = r.extraSeats
	}
	if seatCount <= r.Match.Seats || r.initRefuses(r.Match, seatCount) {
		return r.Match.Seats
	}
	return seatCount
}

func (r *replicaRun[S, I]) play(index, seatCount int, play replicaPlay[S, I]) error {
	p := plan{cast: castFor(index), index: index}
	p.absences = noAbsences // The clients come and go by themselves.
	t, err := r.newMatch(hashchain.Link(r.Seed, uint64(index)), p, true)
	if err != nil {
		return err
	}
	t.match.Seats = seatCount
	var result *replicacheck.Result[I]
	t.property, t.system = NoPanic, inBot
	if stopped := t.guard(func() { result, err = play(r.setup(t)) }); stopped != nil {
		return stopped
	}
	if err != nil {
		return fmt.Errorf("simtest: no match can be served: %w", err)
	}
	if result.Fault != nil {
		// Suite.Inputs has given something that is no input.
		if stopped, ok := result.Fault.Panic.(stop); ok {
			return stopped.err
		}
		return r.failure(t.script, result)
	}
	r.covered.add(seatCount, t.first, len(result.Log), result.Ended, &result.Checked)
	for _, k := range result.Log {
		r.covered.NewOwners += k.Fresh.Len()
	}
	return nil
}

func (r *replicaRun[S, I]) setup(t *testCase[S, I]) *replicacheck.Setup[S, I] {
	s, next := r.suite, t.players()
	return &replicacheck.Setup[S, I]{
		Game: s.game, Rules: s.rules, Vary: s.Vary, Spectator: s.Spectator,
		Match: t.match, Resume: t.saved, Number: t.index, Seed: t.seed,
		Ticks: cmp.Or(s.Ticks, max(replicaSeconds*s.game.TickRate, leastReplicaTicks)),
		Players: func(state *S) []I {
			k, _ := next(state, r.stateType.Append(nil, state))
			return k.inputs
		},
	}
}

// failure describes the fault of a match, and keeps what the server had played by then.
func (r *replicaRun[S, I]) failure(s script[I], result *replicacheck.Result[I]) *Failure {
	fault := result.Fault
	for _, k := range result.Log[:min(max(int(fault.Tick)-s.first+1, 0), len(result.Log))] {
		s.ticks = append(s.ticks, tick[I]{inputs: k.Inputs, present: k.Present, fresh: k.Fresh})
	}
	r.played = s
	return &Failure{
		Property: replicaProperties[fault.Property], Seat: kernel.Seat(fault.Seat), Tick: kernel.Tick(fault.Tick),
		Field: fault.Field, Detail: fault.Detail, Stack: gameStack(string(fault.Stack)),
		Match: s.match, Start: kernel.Tick(s.first), Inputs: r.describe(s), Seed: r.Seed,
		game: r.game.Name, from: s.from, soak: r.soak, client: clientName(fault.Seat),
	}
}

// clientName returns nothing for a fault that is no client's.
func clientName(seat int) string {
	switch {
	case seat >= 0:
		return strconv.Itoa(seat)
	case seat == replicacheck.Spectator:
		return "none: the spectator"
	}
	return ""
}
