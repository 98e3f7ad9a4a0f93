package replicacheck

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// lone is a match of one client on a good network. Each of the client's predictions is compared with what Step makes of the
// server's whole state and inputs from the same core. Decide runs in neither, so nothing that it does counts as a correction.
type lone[S, I any] struct {
	*match[S, I]
	seat  int
	given map[int64]I // by tick
	// guesses holds, by the tick of a core, the newest prediction from it.
	guesses map[int64][]guess
	// overtaken says that the present prediction is from a core in pieces, which later snapshots have passed. Those may show
	// what Decide has done since.
	overtaken bool
}

// guess is what a client has made of its predicted records on one tick.
type guess struct {
	tables []guessedTable
	// spawned says that the prediction has added an entity to some table, whose provisional ID a record may hold.
	spawned bool
}

type guessedTable struct {
	records map[kernel.Entity]layout.Values // of those that the core had
	spawns  []layout.Values
}

const (
	// loneBytes is a cap under which no update has to wait.
	loneBytes = 1 << 24
	// loneSettling is how long a late command, or what the first core did not hold, may take.
	loneSettling = 500 * time.Millisecond
)

// PlayAlone plays a match in which every seat but one is empty, and checks NoCorrection. An error says that the match cannot be
// served.
func PlayAlone[S, I any](s *Setup[S, I]) (*Result[I], error) {
	m, err := newMatch(s)
	if err != nil {
		return nil, err
	}
	r := rand.New(rand.NewPCG(s.Seed, 4))
	l := &lone[S, I]{match: m, seat: r.IntN(m.seats), given: map[int64]I{}, guesses: map[int64][]guess{}}
	m.net.SetAll(netsim.Link{Latency: time.Duration(10+r.IntN(70)) * time.Millisecond})
	m.onInput = func(tick kernel.Tick, in I) { l.given[int64(tick)] = in }
	m.afterPrediction = l.note
	owners := make([]peer.ID, m.seats)
	owners[l.seat] = firstClientID
	rules := s.Rules
	rules.Bytes = max(m.bytes, loneBytes)
	if err := m.open(owners, rules); err != nil {
		return nil, err
	}
	m.guard(l.play)
	m.guard(l.compareAll)
	return &m.Result, nil
}

func (l *lone[S, I]) play() *Fault {
	end := l.net.Now().Add(patience + l.downloadTime() + time.Duration(l.Ticks)*time.Second/time.Duration(l.tickRate))
	for l.Fault == nil && !l.Ended && len(l.Log) < l.Ticks && l.net.Now().Before(end) {
		l.frame(l.frameTime())
		if held := l.clients[0].held; held != nil && held.Stats.Panics > 0 {
			return faultf(NoCorrection, l.seat, held.CoreTick(), "", "Step panics on what the client has: %v", held.Stats.LastPanic)
		}
	}
	return nil
}

// note keeps what the client has predicted for a tick.
func (l *lone[S, I]) note(state *S, tick kernel.Tick) {
	core := int64(l.clients[0].Confirmed())
	run, r := l.guesses[core], l.viewers[l.seat].roundAt(core)
	ahead := int(int64(tick) - core)
	if ahead == 0 {
		l.overtaken = l.hasNewsAfter(core)
	}
	if r == nil || l.overtaken || ahead > len(run) {
		return
	}
	g := l.guessOf(plan.AddressOf(state), r, func(_ *layout.Table, id kernel.Entity) bool { return isProvisional(id) })
	g.spawned = g.spawned || ahead > 0 && run[ahead-1].spawned
	l.guesses[core] = append(run[:ahead], g)
}

// hasNewsAfter reports whether the client has a sample, or a change to a Paged, that is newer than a tick.
func (l *lone[S, I]) hasNewsAfter(tick int64) bool {
	held := probe.SceneOf(l.clients[0].Client)
	if held.PagesTick() > tick {
		return true
	}
	for _, t := range l.layout.Tables {
		for h := range held.Table(t.Index).Holdings() {
			if slices.ContainsFunc(h.Samples, func(s scene.Sample) bool { return s.Tick > tick }) {
				return true
			}
		}
	}
	return false
}

// isProvisional reports whether an ID is that of a predicted spawn.
func isProvisional(id kernel.Entity) bool { return layout.Generation(id) == 1<<32-1 }

// guessOf reads the records that a core has had its client predict, and the new entities of that client's seat.
func (s *subject) guessOf(state plan.Address, core *round, isNew func(*layout.Table, kernel.Entity) bool) (g guess) {
	for _, t := range s.layout.Tables {
		guessed := guessedTable{records: map[kernel.Entity]layout.Values{}}
		for _, id := range idsIn(t, state) {
			at := t.In(state).Item(id.Index())
			switch seen := core.find(t, id); {
			case seen != nil && seen.Predicted:
				guessed.records[id] = read(&t.Record, at, seen.private)
			case t.Kind == layout.Entities && isNew(t, id):
				g.spawned = true
				if t.Predict && t.Owner(at, s.seats) == core.viewer.seat {
					guessed.spawns = append(guessed.spawns, read(&t.Record, at, true))
				}
			}
		}
		g.tables = append(g.tables, guessed)
	}
	return g
}

// compareAll plays the log again, and compares each prediction for which the inputs have been timely.
func (l *lone[S, I]) compareAll() *Fault {
	settling := max(int(loneSettling*time.Duration(l.tickRate)/time.Second), 1)
	timely := l.timely()
	forward, shadow := l.start.Clone(), l.start.Clone()
	checked := map[int]bool{}
	for n := range l.Log {
		run := l.guesses[int64(forward.Tick())]
		if len(run) > 0 {
			shadow.CopyFrom(forward)
		}
		for ahead, g := range run {
			if n < settling || n+ahead >= len(l.Log) || slices.Contains(timely[n-settling:n+ahead+1], false) {
				break
			}
			if f := l.compare(g, forward, shadow, &l.Log[n+ahead]); f != nil {
				return f
			}
			checked[n+ahead] = true
		}
		l.Log[n].seat(control.Of(forward))
		forward.Step(l.Log[n].Inputs)
	}
	l.Checked[NoCorrection] = len(checked)
	return nil
}

// timely reports, for each tick of the log, whether the server has played the input that was given for it, whatever its lags.
func (l *lone[S, I]) timely() (list []bool) {
	// The server has checked the type.
	inputType, _ := schema.For[I]()
	lags, _ := inputType.Lags()
	encode := func(in I) []byte {
		for i := range lags.Len() {
			*lags.At(&in, i) = 0
		}
		return inputType.Append(nil, &in)
	}
	for n, k := range l.Log {
		given, ok := l.given[int64(l.start.Tick())+int64(n)]
		list = append(list, ok && bytes.Equal(encode(given), encode(k.Inputs[l.seat])))
	}
	return list
}

// compare runs Step alone on the shadow, which began as the core did, and compares a guess with it.
func (l *lone[S, I]) compare(got guess, core, shadow *kernel.Sim[S, I], k *Tick[I]) *Fault {
	tick := int64(shadow.Tick())
	k.seat(control.Of(shadow))
	control.Of(shadow).Ended = false
	l.skipsDecide = true
	shadow.Step(k.Inputs)
	l.skipsDecide = false
	isNew := func(t *layout.Table, id kernel.Entity) bool { return !t.In(plan.AddressOf(core.State())).Holds(id) }
	want := l.guessOf(plan.AddressOf(shadow.State()), l.viewers[l.seat].roundAt(int64(core.Tick())), isNew)
	for _, t := range l.layout.Tables {
		if d := got.differ(t, want); d != nil {
			return faultf(NoCorrection, l.seat, tick, d.field,
				"from the core of tick %d the client predicts it as %s, and Step on the whole state gives it as %s", core.Tick(), d.got, d.want)
		}
	}
	return nil
}

// differ returns the first difference in one table, with the whole path of its field.
func (g guess) differ(t *layout.Table, truth guess) *difference {
	got, want := g.tables[t.Index], truth.tables[t.Index]
	for _, id := range slices.Sorted(maps.Keys(got.records)) {
		if _, exists := want.records[id]; !exists {
			return &difference{pathOf(t, id, ""), "existing", "removed"}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(want.records)) {
		values, exists := got.records[id]
		if !exists {
			return &difference{pathOf(t, id, ""), "removed", "existing"}
		}
		if d := g.differRecord(t, values, want.records[id]); d != nil {
			d.field = pathOf(t, id, d.field)
			return d
		}
	}
	return g.differSpawns(t, got.spawns, want.spawns)
}

// differSpawns takes the new entities in any order, since the server puts them in slots that the client cannot know to be free.
func (g guess) differSpawns(t *layout.Table, got, want []layout.Values) *difference {
	if len(got) != len(want) {
		return &difference{t.Name, fmt.Sprint(len(got), " new entities"), fmt.Sprint(len(want), " new entities")}
	}
	for _, values := range got {
		index := slices.IndexFunc(want, func(other layout.Values) bool { return g.differRecord(t, values, other) == nil })
		if index < 0 {
			d := g.differRecord(t, values, want[0])
			d.field = t.Name + "[new]." + d.field
			return d
		}
		want = slices.Delete(want, index, index+1)
	}
	return nil
}

// differRecord leaves out the values that hold a provisional ID. In a blob it cannot tell which those are.
func (g guess) differRecord(t *layout.Table, got, want layout.Values) *difference {
	if !g.spawned {
		return differ(&t.Record, got, want)
	}
	words := slices.Clone(got.Words)
	for i, word := range words {
		if t.Lanes[i].Kind == plan.Uint64 && isProvisional(kernel.Entity(word)) {
			words[i] = want.Words[i]
		}
	}
	return differ(&t.Record, layout.Values{Words: words, Blobs: want.Blobs}, want)
}
