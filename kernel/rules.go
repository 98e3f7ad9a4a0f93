package kernel

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
)

// rules is what a simulation shares with its clones. It never changes.
type rules[S, I any] struct {
	game      Game[S, I]
	stateType *schema.Type[S]
	plain     bool // assignment is a deep copy of the state
	paged     bool // the state has a Paged
	input     inputRules[I]

	stateSchema, inputSchema uint64 // hashes of the two descriptions
	types                    *snapshot.Types

	match     Match
	constHash uint64
	holders   []string // of the snapshot that was loaded, so that saving it again keeps each player's seat
}

func compile[S, I any](g Game[S, I]) (rules[S, I], error) {
	r := rules[S, I]{game: g}
	err := g.check()
	if err != nil {
		return r, err
	}
	r.stateType, err = schema.For[S]()
	if err != nil {
		return r, fmt.Errorf("kernel: %w", err)
	}
	r.input.typ, err = schema.For[I]()
	if err != nil {
		return r, fmt.Errorf("kernel: %w", err)
	}
	if path := r.input.typ.ConstPath(); path != "" {
		return r, fmt.Errorf("kernel: %s is tagged `isotick:\"const\"` in an input, so no other peer would get it; move it into the state", path)
	}
	if path := r.input.typ.PagedPath(); path != "" {
		return r, fmt.Errorf("kernel: %s is a kernel.Paged in an input, which is sent whole on every tick; use a slice", path)
	}
	if _, err := r.input.typ.Lags(); err != nil {
		return r, fmt.Errorf("kernel: %w", err)
	}
	if size := reflect.TypeFor[S]().Size(); size > MaxStateSize {
		return r, stateTooLarge(uint64(size))
	}
	r.stateSchema = r.stateType.Description().Hash()
	r.inputSchema = r.input.typ.Description().Hash()
	r.types = snapshot.TypesOf(r.stateType.Description(), r.input.typ.Description())
	r.plain = r.stateType.Plain()
	r.paged = r.stateType.HasPages()
	r.input.sanitize = g.Sanitize
	r.input.plain = r.input.typ.Plain()
	r.input.retained = schema.CanRetain[S, I]()
	r.input.direct = r.input.plain && !r.input.retained && g.Sanitize == nil
	return r, nil
}

// begin returns a copy of r for match m, and that match's first state.
func (r rules[S, I]) begin(m Match) (*rules[S, I], *[1]S, error) {
	if err := m.check(cmp.Or(r.game.MaxSeats, MaxSeats)); err != nil {
		return nil, nil, err
	}
	r.match = m.clone()
	state := new([1]S)
	if err := r.init(&state[0]); err != nil {
		return nil, nil, err
	}
	r.constHash = r.stateType.ConstHash(&state[0])
	return &r, state, nil
}

func (r *rules[S, I]) init(state *S) error {
	// Init gets its own Options, since it may keep them in a state that is later overwritten in place.
	if err := r.game.Init(state, r.match.clone()); err != nil {
		return fmt.Errorf("kernel: Init of %s: %w", r.game.Name, err)
	}
	r.stateType.TakeOwnership(state)
	r.stateType.Seal(state)
	return nil
}

// reinit readies a state that saves itself to be copied into: LoadState may rely on what Init builds, such as a world
// with its components registered.
func (r *rules[S, I]) reinit(state *S) {
	var zero S
	*state = zero
	if err := r.init(state); err != nil {
		panic(fmt.Errorf("%w; it succeeded for the same match before, and must give the same result each time", err))
	}
}

// encode appends the state's encoding, or says why it has none.
func (r *rules[S, I]) encode(b []byte, state *S) (out []byte, err error) {
	defer catchUnsaved(&err)
	return r.stateType.Append(b, state), nil
}

// checkSize returns the error that encode would.
func (r *rules[S, I]) checkSize(state *S) (err error) {
	defer catchUnsaved(&err)
	if r.stateType.HasExports() {
		r.stateType.Hash(state) // Unlike Size, it calls ExportState even if the result has a fixed size.
	} else {
		r.stateType.Size(state)
	}
	return nil
}

// catchUnsaved is deferred around the encoding of a state, which may be too large or contain itself.
func catchUnsaved(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("kernel: the state cannot be saved: %v", p)
	}
}

func stateTooLarge(size uint64) error {
	return fmt.Errorf(`kernel: the state takes %d bytes and the limit is %d; tag data that never changes with isotick:"const"`,
		size, MaxStateSize)
}
