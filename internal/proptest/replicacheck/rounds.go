package replicacheck

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// viewer is one client, as the server has served it.
type viewer struct {
	seat   int
	rounds []*round
	// hearsFrom is the first tick whose events it has not been offered.
	hearsFrom     int64
	pastFirstCore bool
}

// round is what the server had, and let one client see, before a tick.
type round struct {
	viewer *viewer
	tick   int64
	tables []map[kernel.Entity]*record
	allies seats.Bitmap
	heard  [][]probe.Event // by rule
}

// record is an entity, a row or the root. Its values are exact, and blank where the client may not have them.
type record struct {
	layout.Values
	publish.Sighting
	private bool
}

// roundsUpTo returns how many rounds were on a tick or before it.
func (v *viewer) roundsUpTo(tick int64) int {
	count, _ := slices.BinarySearchFunc(v.rounds, tick+1, func(r *round, tick int64) int { return cmp.Compare(r.tick, tick) })
	return count
}

// roundsAt returns the rounds on a tick. There are several once the match has ended.
func (v *viewer) roundsAt(tick int64) []*round {
	return v.rounds[v.roundsUpTo(tick-1):v.roundsUpTo(tick)]
}

// roundAt returns the last round on a tick, or nil.
func (v *viewer) roundAt(tick int64) *round {
	rounds := v.roundsAt(tick)
	if len(rounds) == 0 {
		return nil
	}
	return rounds[len(rounds)-1]
}

// find returns nil if the round is nil, or does not show the record.
func (r *round) find(t *layout.Table, id kernel.Entity) *record {
	if r == nil {
		return nil
	}
	return r.tables[t.Index][id]
}

// ids returns the records that the round shows of a table, in an order that a seed repeats.
func (r *round) ids(t *layout.Table) []kernel.Entity {
	return slices.Sorted(maps.Keys(r.tables[t.Index]))
}

// observe returns the round of a view that See has filled in. state points to the state, and events is by rule.
func (s *subject) observe(state any, v *publish.View, tick int64, events [][]probe.Event) *round {
	r := &round{tick: tick, heard: make([][]probe.Event, len(s.rules))}
	for i, rule := range s.rules {
		for _, e := range events[i] {
			if rule.Hears(state, v, e.Value) {
				r.heard[i] = append(r.heard[i], e)
			}
		}
	}
	for seat := range s.seats {
		if v.Shares(seat) {
			r.allies.Add(seat)
		}
	}
	for _, t := range s.layout.Tables {
		store := t.In(pointee(reflect.ValueOf(state)))
		records := map[kernel.Entity]*record{}
		for _, seen := range s.sightings(t, store, v) {
			at := store.Item(seen.ID.Index())
			private := r.allies.Has(s.ownerOf(t, seen.ID, at))
			records[seen.ID] = &record{Values: read(&t.Record, at, private), Sighting: seen, private: private}
		}
		r.tables = append(r.tables, records)
	}
	return r
}

// sightings returns what a view shows of a table. For the root and the rows it follows the manual, and does not ask the library.
func (s *subject) sightings(t *layout.Table, store layout.Store, v *publish.View) (list []publish.Sighting) {
	if t.Kind == layout.Entities {
		return slices.Collect(v.Sightings(t.Index))
	}
	for slot := range store.Slots() {
		seen := publish.Sighting{ID: layout.ID(slot, 1), Weight: publish.Normal}
		switch {
		case t.Kind == layout.Root:
			seen.Weight = publish.Exact
		case slot == v.Seat():
			seen.Weight, seen.Predicted = publish.Exact, true
		case t.OwnerOnly && !v.Shares(slot):
			continue
		}
		list = append(list, seen)
	}
	return list
}

func (s *subject) ownerOf(t *layout.Table, id kernel.Entity, at plan.Address) int {
	if t.Kind == layout.Rows {
		return id.Index()
	}
	return t.Owner(at, s.seats)
}

// replay makes a view show what the round did.
func (s *subject) replay(r *round, state plan.Address, v *publish.View) {
	for seat := range r.allies.Set().All() {
		v.Share(seat)
	}
	for _, t := range s.layout.Tables {
		if t.Kind != layout.Entities {
			continue
		}
		for id, seen := range r.tables[t.Index] {
			v.Show(t.In(state).At, id, seen.Weight)
			v.Predict(t.In(state).At, id, seen.Predicted)
		}
	}
}

// idsIn returns the records that a table of a state holds.
func idsIn(t *layout.Table, state plan.Address) (ids []kernel.Entity) {
	store := t.In(state)
	for slot := range store.Slots() {
		generation := uint32(1)
		if t.Kind == layout.Entities {
			generation = store.Generations()[slot]
		}
		if generation&1 != 0 {
			ids = append(ids, layout.ID(slot, generation))
		}
	}
	return ids
}

// pointee returns the address that a pointer holds.
func pointee(pointer reflect.Value) plan.Address {
	return plan.AddressOf((*byte)(pointer.UnsafePointer()))
}

// addressOfCopy returns the address of a new variable that holds a value.
func addressOfCopy(value any) plan.Address {
	variable := reflect.New(reflect.TypeOf(value))
	variable.Elem().Set(reflect.ValueOf(value))
	return pointee(variable)
}

// read returns the values of a record, with or without those that are for its owner.
func read(r *layout.Record, at plan.Address, private bool) layout.Values {
	values := r.NewValues()
	r.Gather(at, values, nil)
	if !private {
		r.Withhold(values)
	}
	return values
}

// rounded returns values as they come off the wire when they are not exact.
func rounded(r *layout.Record, exact layout.Values) layout.Values {
	words := slices.Clone(exact.Words)
	r.Round(words)
	r.Restore(words)
	return layout.Values{Words: words, Blobs: exact.Blobs}
}

// sent returns the values that the client is to get.
func (r *record) sent(t *layout.Table) layout.Values {
	if r.Weight == publish.Exact {
		return r.Values
	}
	return rounded(&t.Record, r.Values)
}

// difference is the first field in which a record is not as it should be.
type difference struct{ field, got, want string }

// differ returns nil for equal values. A blob that is withheld equals the zero value, which is what a state holds for it.
func differ(r *layout.Record, got, want layout.Values) *difference {
	for i := range r.Lanes {
		if lane := &r.Lanes[i]; apart(r, i, got.Words[i], want.Words[i]) {
			return &difference{r.Fields[lane.Field], show(lane, got.Words[i]), show(lane, want.Words[i])}
		}
	}
	if slices.Equal(got.Blobs, want.Blobs) {
		return nil
	}
	zero := read(r, pointee(reflect.New(r.Type)), true)
	for i, blank := range zero.Blobs {
		a, b := cmp.Or(got.Blobs[i], blank), cmp.Or(want.Blobs[i], blank)
		if a != b {
			return &difference{r.Fields[r.Blobs[i].Field], fmt.Sprintf("encoded as %.24x", a), fmt.Sprintf("encoded as %.24x", b)}
		}
	}
	return nil
}

// apart reports whether two words of a lane differ. An angle is the same after a whole turn.
func apart(r *layout.Record, lane int, a, b int64) bool {
	return a != b && (lane >= r.Smooth || r.Lanes[lane].Distance(a, b) != 0)
}

func show(lane *layout.Lane, word int64) string {
	if isFixedPoint := lane.Whole(1) != 1; isFixedPoint {
		return fmt.Sprint(lane.Whole(float64(word)))
	}
	return fmt.Sprint(word)
}

// pathOf names a record, or with a field that is not empty one of its fields, such as Players[3v1].Pos.
func pathOf(t *layout.Table, id kernel.Entity, field string) string {
	path := fmt.Sprintf("%s[%v]", t.Name, id)
	switch t.Kind {
	case layout.Root:
		return field
	case layout.Rows:
		path = fmt.Sprintf("%s[%d]", t.Name, id.Index())
	default:
	}
	if field == "" || t.Type.Kind() != reflect.Struct {
		return path
	}
	return path + "." + field
}
