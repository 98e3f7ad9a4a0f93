package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// trial plays one match forward, undisturbed, and then again in each way that must give the same results.
type trial[S, I any] struct {
	*checker[S, I]
	script[I]
	plan
	source    source[S, I] // nil when the script is given
	shrinking bool         // the fault is expected on the last tick
	insist    int          // how often a suspect tick is repeated
	traced    bool         // each step keeps a hash for each system
	rand      *rand.Rand

	want      []outcome // of the forward run: after Init, then after each tick
	wantConst uint64
	overhead  int64 // work in a step besides the bytes of the state
	steps     int

	// Where the trial is, for a failure or a panic.
	property Property
	tick     int
	system   string

	stepping *kernel.Sim[S, I]
	got      outcome
	onMark   func(system string)
	watch    func() // optional: runs at the end of each system
}

// outcome is the result of a step.
type outcome struct {
	state  []byte
	ended  bool
	ender  string // the system that ended the match
	events []inspect.Emitted
	stages []evidence.Stage
}

// stop is the panic that leaves a trial, which may be deep inside a session's callback.
type stop struct{ err error }

var errLate = errors.New("simtest: out of time")

// The names of code that has no mark.
const (
	inInit    = "Init"
	inStep    = "Step"
	inPredict = "Predict"
	inBot     = "Bot"
)

func (c *checker[S, I]) newTrial(s script[I], p plan) *trial[S, I] {
	return &trial[S, I]{checker: c, script: s, plan: p, rand: rand.New(rand.NewPCG(s.seed, 0)), overhead: stepWork, insist: manyRepeats}
}

// pass is one more run of the script.
type pass struct {
	property Property
	run      func()
}

// run returns nil, a *Failure, errLate or a fault in the suite's settings.
func (t *trial[S, I]) run(passes ...pass) error {
	return t.guard(func() {
		t.property = NoPanic
		t.forward()
		for _, p := range passes {
			t.property = p.property
			p.run()
		}
	})
}

func (t *trial[S, I]) guard(play func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case stop:
			err = p.err
		default:
			err = t.panicked(p, string(debug.Stack()))
		}
	}()
	play()
	return nil
}

// panicked blames the pass under way, since the forward run survived the same inputs.
func (t *trial[S, I]) panicked(value any, stack string) *Failure {
	if _, below, ok := strings.Cut(stack, "\npanic("); ok {
		lines := strings.Split(below, "\n")[2:]
		if end := slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "isotick/simtest.(") }); end > 0 {
			lines = lines[:end]
		}
		stack = strings.Join(lines[:min(len(lines), 20)], "\n")
	}
	f := t.failure(t.property, "", fmt.Sprintf("panic: %v", value))
	f.Stack = stack
	return f
}

func (t *trial[S, I]) failure(p Property, field, detail string) *Failure {
	return &Failure{Property: p, Tick: kernel.Tick(t.tick), Field: field, System: t.system, Detail: detail}
}

func (t *trial[S, I]) fail(p Property, field, detail string) {
	panic(stop{t.failure(p, field, detail)})
}

func (t *trial[S, I]) charge(steps int) {
	t.work += int64(steps) * t.stepCost()
	if t.steps++; t.steps%32 == 0 && !t.deadline.IsZero() && time.Now().After(t.deadline) {
		panic(stop{errLate})
	}
}

func (t *trial[S, I]) stepCost() int64 {
	size := int64(len(t.got.state))
	return t.overhead + size + 2*max(size-smallSize, 0)
}

// start runs Init again, and checks that it gives what it gave the forward run.
func (t *trial[S, I]) start() *kernel.Sim[S, I] {
	t.tick, t.system = 0, inInit
	t.charge(initWork)
	sim, err := kernel.New(t.game, t.match)
	if err != nil {
		t.fail(SecondMatch, "", fmt.Sprintf("it accepted this match before: %v", err))
	}
	if !bytes.Equal(t.encode(sim.State()), t.want[0].state) {
		field, detail := t.difference(t.want[0].state, t.got.state)
		t.fail(SecondMatch, field, detail)
	}
	return sim
}

func (t *trial[S, I]) encode(state *S) []byte {
	t.got.state = t.stateType.Append(t.got.state[:0], state)
	return t.got.state
}

// step runs one tick and leaves its outcome in t.got.
func (t *trial[S, I]) step(sim *kernel.Sim[S, I], k tick[I]) {
	t.charge(1)
	if t.onMark == nil {
		t.onMark = func(next string) {
			if step.Of(t.stepping).AtMark(); t.stepping.Ended() && t.got.ender == "" {
				t.got.ender = t.system
			}
			if t.traced {
				t.endStage(t.stepping)
			}
			if t.watch != nil {
				t.watch()
			}
			t.system = next
		}
	}
	c := step.Of(sim)
	t.tick, t.system, t.got.stages, t.got.ender, t.stepping = int(sim.Tick()), inStep, nil, "", sim
	c.Present, c.OnMark = k.present, t.onMark
	sim.Step(k.inputs)
	c.OnMark(t.system)
	t.encode(sim.State())
	t.got.ended, t.got.events = c.Ended, inspect.Events(t.got.events[:0], c.Journal)
}

func (t *trial[S, I]) endStage(sim *kernel.Sim[S, I]) {
	if len(t.got.stages) < evidence.MaxStages {
		hash := sim.Hash()
		for _, e := range inspect.Events(nil, step.Of(sim).Journal) {
			hash += e.Sum
		}
		t.got.stages = append(t.got.stages, evidence.Stage{System: t.system, Hash: hash})
	}
}

// follow runs the script's next tick, which must turn out as it did in the forward run.
func (t *trial[S, I]) follow(sim *kernel.Sim[S, I]) {
	t.step(sim, t.ticks[sim.Tick()])
	if !t.got.equal(&t.want[t.tick+1]) {
		panic(stop{t.diagnose()})
	}
}

func (o *outcome) equal(p *outcome) bool {
	_, differ := o.oddEvent(p)
	return !differ && o.ended == p.ended && bytes.Equal(o.state, p.state)
}

// oddEvent returns a type of event that differs. Types have no order among themselves.
func (o *outcome) oddEvent(p *outcome) (inspect.Emitted, bool) {
	if len(o.events) < len(p.events) {
		o, p = p, o
	}
	for _, e := range o.events {
		if !slices.Contains(p.events, e) {
			return e, true
		}
	}
	return inspect.Emitted{}, false
}

func (o *outcome) clone() outcome {
	return outcome{bytes.Clone(o.state), o.ended, o.ender, append([]inspect.Emitted(nil), o.events...), o.stages}
}

// unchanged fails if code that may only read the state has written to it.
func (t *trial[S, I]) unchanged(state *S, before []byte) {
	if !bytes.Equal(t.encode(state), before) {
		field, detail := t.difference(before, t.got.state)
		t.fail(ReadOnly, field, detail)
	}
}
