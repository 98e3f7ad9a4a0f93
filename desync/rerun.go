package desync

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// lackError says why a valid capture holds too little for a re-run.
type lackError string

func (e lackError) Error() string { return string(e) }

// run is the outcome of one step.
type run struct {
	stages   []capture.Stage
	panicked string
	state    []byte // a snapshot from after the step, if one was kept
}

func (r run) hash() uint64 {
	if len(r.stages) == 0 {
		return 0
	}
	return r.stages[len(r.stages)-1].Hash
}

func (r run) same(o run) bool { return r.panicked == o.panicked && r.hash() == o.hash() }

// guard calls f, which runs the game's code, and returns the text of its panic or "".
func guard(f func()) (panicked string) {
	defer func() {
		if v := recover(); v != nil {
			panicked = fmt.Sprintf("panic: %.500s", fmt.Sprint(v))
		}
	}()
	f()
	return ""
}

// runner steps a game with encoded inputs.
type runner[S, I any] struct {
	game      kernel.Game[S, I]
	stateType *schema.Type[S]
	inputType *schema.Type[I]
}

func newRunner[S, I any](g kernel.Game[S, I]) (r runner[S, I], err error) {
	r.game = g
	r.stateType, err = schema.For[S]()
	if err != nil {
		return r, fmt.Errorf("desync: %w", err)
	}
	r.inputType, err = schema.For[I]()
	if err != nil {
		return r, fmt.Errorf("desync: %w", err)
	}
	return r, nil
}

func (r *runner[S, I]) load(snapshot []byte) (*kernel.Sim[S, I], error) {
	sim, err := kernel.Load(r.game, snapshot)
	if err != nil {
		return nil, fmt.Errorf("desync: %w", err)
	}
	return sim, nil
}

// feed sets who is present and who is new, and returns the inputs for Step.
func (r *runner[S, I]) feed(sim *kernel.Sim[S, I], in capture.Inputs) (inputs []I, err error) {
	inputs = make([]I, len(in.Seats))
	for seat, data := range in.Seats {
		if !in.Present.Has(seat) {
			continue
		}
		panicked := guard(func() { err = r.inputType.Decode(data, &inputs[seat]) })
		if panicked != "" {
			err = errors.New(panicked)
		}
		if err != nil {
			return nil, fmt.Errorf("desync: the input of seat %d on tick %d is malformed: %w", seat, in.Tick, err)
		}
	}
	c := control.Of(sim)
	c.Present, c.Fresh = in.Present, in.Fresh
	return inputs, nil
}

// step runs one tick, with a hash at each mark.
func (r *runner[S, I]) step(sim *kernel.Sim[S, I], in capture.Inputs) (result run, err error) {
	inputs, err := r.feed(sim, in)
	if err != nil {
		return result, err
	}
	defer r.keepConst(sim).Restore()
	result.panicked = guard(func() { result.stages = capture.Stages(sim, inputs) })
	return result, nil
}

// advance runs up to a tick, as far as the inputs go and the game does not panic.
func (r *runner[S, I]) advance(sim *kernel.Sim[S, I], inputs []capture.Inputs, to int64) {
	defer r.keepConst(sim).Restore()
	guard(func() {
		for _, in := range inputs {
			if in.Tick == int64(sim.Tick()) && in.Tick < to {
				decoded, err := r.feed(sim, in)
				if err != nil {
					return
				}
				sim.Step(decoded)
			}
		}
	})
}

// rerunner re-runs the first bad tick of a capture.
type rerunner[S, I any] struct {
	runner[S, I]
	*analysis
	before []byte // the snapshot that the peers agreed on
	inputs capture.Inputs
}

func newRerunner[S, I any](g kernel.Game[S, I], t *analysis) (*rerunner[S, I], error) {
	r, err := newRunner(g)
	if err != nil {
		return nil, err
	}
	if text := r.stateType.Description().Mismatch(t.stateSchema); text != "" {
		return nil, fmt.Errorf("desync: the capture has another state type (%s); use the build that made it", text)
	}
	if text := r.inputType.Description().Mismatch(t.inputSchema); text != "" {
		return nil, fmt.Errorf("desync: the capture has another input type (%s); use the build that made it", text)
	}
	t.selfSaving = r.stateType.SelfSaving()
	t.leftover = leftover(r.stateType.HasScratch(), t.selfSaving)
	return &rerunner[S, I]{runner: r, analysis: t}, nil
}

// investigate makes all the re-runs, and keeps what they show. After a lackError it has looked only for writes to const data
// and to closed pages.
func (l *rerunner[S, I]) investigate() error {
	err := l.prepare()
	if err == nil {
		l.here, err = l.probe()
	}
	// This comes last, because the first run of the tick must be that of probe, which looks for a cache.
	otherData := l.probeConst()
	l.probeStale()
	if otherData && len(l.constWrites()) > 0 {
		return lackError("the const data here is not what the match began with, as in a process that has played the game")
	}
	return err
}

// prepare finds the inputs of the tick and the snapshot before it.
func (l *rerunner[S, I]) prepare() error {
	l.inputs = l.badInputs()
	if len(l.inputs.Seats) == 0 {
		return lackError("the capture lacks the inputs of the tick")
	}
	if len(l.split(l.Tick, byState)) > 1 {
		return lackError("the peers' states differed before the tick")
	}
	return l.findStart()
}

// findStart finds a snapshot with the hash that the peers had before the tick. Agreed may be from earlier, or have been
// written by a view after it was hashed.
func (l *rerunner[S, I]) findStart() error {
	for _, snapshot := range [][]byte{l.Agreed, l.Earliest} {
		if len(snapshot) == 0 {
			continue
		}
		sim, err := l.load(snapshot)
		if err != nil {
			return err
		}
		l.advance(sim, l.Inputs, l.Tick)
		guard(func() {
			hash := l.Cut(sim.Hash())
			recorded := slices.ContainsFunc(l.sides, func(s *capture.Side) bool {
				p, ok := s.Point(l.Tick)
				return ok && p.Hash == hash
			})
			if int64(sim.Tick()) == l.Tick && (recorded || l.anyStart) {
				l.before, _ = sim.MarshalBinary() // a state that cannot be saved counts as missing
			}
		})
		if l.before != nil {
			return nil
		}
	}
	return lackError("no snapshot in the capture leads to the state that the peers had before the tick")
}
