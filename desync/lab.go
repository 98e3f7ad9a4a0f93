package desync

import (
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
)

// lackError says why a capture, though sound, has too little for a re-run.
type lackError string

func (e lackError) Error() string { return string(e) }

// run is the outcome of one step.
type run struct {
	stages   []evidence.Stage
	panicked string
	state    []byte // a snapshot from after it, if it was kept
}

func (r run) hash() uint64 {
	if len(r.stages) == 0 {
		return 0
	}
	return r.stages[len(r.stages)-1].Hash
}

func (r run) same(o run) bool { return r.panicked == o.panicked && r.hash() == o.hash() }

// guard returns the text of a panic in the game's code.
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
	if r.stateType, err = schema.For[S](); err == nil {
		r.inputType, err = schema.For[I]()
	}
	if r.game = g; err != nil {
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

// feed sets who is present, and returns the inputs for Step.
func (r *runner[S, I]) feed(sim *kernel.Sim[S, I], in evidence.Inputs) (inputs []I, err error) {
	inputs = make([]I, len(in.Seats))
	for seat, data := range in.Seats {
		if in.Present>>seat&1 == 0 {
			continue
		}
		if p := guard(func() { err = r.inputType.Decode(data, &inputs[seat]) }); p != "" {
			err = errors.New(p)
		}
		if err != nil {
			return nil, fmt.Errorf("desync: the input of seat %d on tick %d is malformed: %w", seat, in.Tick, err)
		}
	}
	step.Of(sim).Present = in.Present
	return inputs, nil
}

// advance runs up to a tick, as far as the inputs go and the game does not panic.
func (r *runner[S, I]) advance(sim *kernel.Sim[S, I], inputs []evidence.Inputs, to int64) {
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

// lab runs the bad tick of one case.
type lab[S, I any] struct {
	runner[S, I]
	*trial
	before []byte // the snapshot that the peers agreed on
	inputs evidence.Inputs
}

func newLab[S, I any](g kernel.Game[S, I], t *trial) (*lab[S, I], error) {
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
	t.leftover = leftover(r.stateType.HasScratch(), r.stateType.SelfSaving())
	l := &lab[S, I]{runner: r, trial: t}
	known := slices.Clone(t.Inputs)
	for _, s := range t.sides {
		known = append(known, s.Inputs)
	}
	i := slices.IndexFunc(known, func(in evidence.Inputs) bool { return in.Tick == t.Tick && len(in.Seats) > 0 })
	if i < 0 {
		return nil, lackError("the capture lacks the inputs of the tick")
	}
	l.inputs = known[i]
	if len(t.split(t.Tick, byState)) > 1 {
		return nil, lackError("the peers' states differed before the tick")
	}
	return l, l.findStart()
}

// findStart finds a snapshot with the hash that the peers had before the tick. Agreed may be from earlier, or have been
// written by a view after it was hashed.
func (l *lab[S, I]) findStart() error {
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
			if int64(sim.Tick()) == l.Tick && slices.ContainsFunc(l.sides, func(s *evidence.Side) bool {
				p, ok := s.Point(l.Tick)
				return ok && p.Hash == hash
			}) {
				l.before, _ = sim.MarshalBinary() // one that cannot be saved is as good as lacking
			}
		})
		if l.before != nil {
			return nil
		}
	}
	return lackError("no snapshot in the capture leads to the state that the peers had before the tick")
}
