package replica_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// turmoil is the script of a chaos match. It depends on the state alone, so that a standby runs it alike.
type turmoil struct {
	// From the tick calmAt on nothing changes but the clock.
	calmAt                kernel.Tick
	mostThings, largeBlob int
}

func (s turmoil) run(w *world, f *kernel.Frame[input]) {
	if f.Tick >= s.calmAt {
		for _, t := range w.Things.All() {
			t.Vel = fixed.Vec2{}
		}
		return
	}
	for range w.Rand.IntN(4) {
		s.change(w, f)
	}
	s.changeGround(w)
}

func (s turmoil) changeGround(w *world) {
	r := kernel.NewSecretRand(w.Key + uint64(w.Clock))
	switch kind := r.IntN(40); {
	case kind == 0 || w.Ground.Len() == 0:
		w.Ground.Resize(s.blobSize(&r) + r.IntN(100))
	case kind == 1:
		w.Ground.Swap(&w.Quarry)
	case kind == 2:
		w.Quarry.CopyFrom(&w.Ground)
	case kind < 20:
		first := r.IntN(w.Ground.Len())
		w.landscape(first, min(first+r.IntN(8), w.Ground.Len()))
	}
}

func (s turmoil) change(w *world, f *kernel.Frame[input]) {
	r, seats := &w.Rand, len(w.Bodies)
	id, t := pickEntity(r, &w.Things)
	switch kind := r.IntN(16); {
	case t == nil || kind < 4 && w.Things.Len() < s.mostThings:
		w.Things.Add(thing{Owner: int8(r.IntN(seats+1) - 1), Pos: at(r.IntN(99), r.IntN(99)), Count: int32(r.IntN(1000)), Code: 7})
	case kind < 6:
		w.Things.Remove(id)
	case kind < 9:
		t.Count = int32(r.IntN(1000))
	case kind == 9:
		t.Owner = int8(r.IntN(seats+1) - 1)
	case kind == 10:
		t.Vel = fixed.Vec2{X: fixed.Q32(r.IntN(3)-1) * pace, Y: fixed.Q32(r.IntN(2)) * pace / 7}
	case kind == 11:
		t.Life, t.Pos, t.Heading = t.Life+1, at(r.IntN(99), r.IntN(99)), fixed.Q32(r.IntN(7)-3)*fixed.One
	case kind == 12:
		t.Diary = strings.Repeat(fmt.Sprint(r.IntN(10)), s.blobSize(r))
		t.Cargo = slices.Repeat([]parcel{{Label: uint8(r.IntN(9)), Contents: 1}}, r.IntN(4))
	case kind == 13:
		w.Board = slices.Repeat([]byte{byte(r.IntN(9))}, s.blobSize(r))
	case kind == 14:
		w.Rows[r.IntN(seats)] = row{Score: int32(r.IntN(99)), Plan: 3}
		kernel.Emit(f, rumour{Number: int32(f.Tick)<<16 | int32(r.IntN(1<<16)), Audience: uint8(r.IntN(256))})
	default:
		if _, b := pickEntity(r, &w.Bullets); b != nil {
			b.Seat = kernel.Seat(r.IntN(seats+1) - 1)
		}
	}
}

func (s turmoil) blobSize(r *kernel.SecretRand) int {
	if r.IntN(8) == 0 {
		return r.IntN(s.largeBlob)
	}
	return r.IntN(8)
}

func pickEntity[T any](r *kernel.SecretRand, table *kernel.Table[T]) (kernel.Entity, *T) {
	skip := r.IntN(max(table.Len(), 1))
	for id, item := range table.All() {
		if skip == 0 {
			return id, item
		}
		skip--
	}
	return 0, nil
}

// manner is how a seat is shown a thing. It changes with the thing's Count.
type manner int

const (
	hiddenManner manner = iota
	exactManner
	predictedManner
	faintManner
	mannerCount = 7 // The rest are normal.
)

func mannerOf(t *thing, seat kernel.Seat) manner {
	return manner(int(t.Count)+int(seat)+1) % mannerCount
}

// allyOf returns the seat whose private fields a seat gets besides its own, or the seat itself.
func allyOf(w *world, seat kernel.Seat) kernel.Seat {
	if seat < 0 {
		return seat
	}
	return kernel.Seat(int(w.Rows[seat].Score) % len(w.Rows))
}

func seeByManner(w *world, v *replica.View) {
	v.Share(allyOf(w, v.Seat()))
	replica.ShowAll(v, &w.Players, replica.Normal)
	replica.ShowAll(v, &w.Bullets, replica.Normal)
	for id, t := range w.Things.All() {
		switch mannerOf(t, v.Seat()) {
		case hiddenManner:
		case exactManner:
			replica.Show(v, &w.Things, id, replica.Exact)
		case predictedManner:
			replica.Predict(v, &w.Things, id)
		case faintManner:
			replica.Show(v, &w.Things, id, 1)
		default:
			replica.Show(v, &w.Things, id, replica.Normal)
		}
	}
}

// compareFiltered returns the first way in which what a seat draws is not what it may see of a world at rest.
func compareFiltered(got, w *world, seat kernel.Seat) error {
	shares := func(owner kernel.Seat) bool { return owner >= 0 && (owner == seat || owner == allyOf(w, seat)) }
	rows, bodies := slices.Clone(w.Rows), slices.Clone(w.Bodies)
	for i := range rows {
		if !shares(kernel.Seat(i)) {
			rows[i].Plan, bodies[i] = 0, 0
		}
	}
	if !slices.Equal(got.Rows, rows) || !slices.Equal(got.Bodies, bodies) || !slices.Equal(got.Board, w.Board) || got.Key != 0 {
		return fmt.Errorf("it has the rows %v and %v and a board of %d, want %v, %v and %d", got.Rows, got.Bodies, len(got.Board), rows, bodies, len(w.Board))
	}
	for id, p := range w.Players.All() {
		drawn := got.Players.Get(id)
		if drawn == nil || !near(drawn.Pos, p.Pos) || (drawn.Ammo == p.Ammo) != shares(p.Seat) {
			return fmt.Errorf("it has another player for seat %d than one at %v with %d shots", p.Seat, p.Pos, p.Ammo)
		}
	}
	count := 0
	for id, t := range w.Things.All() {
		how := mannerOf(t, seat)
		if how == hiddenManner {
			continue
		}
		count++
		if drawn := got.Things.Get(id); drawn == nil || !isFiltered(*drawn, *t, how, shares(kernel.Seat(t.Owner))) {
			return fmt.Errorf("it has the thing %v as %.300s, and the server as %.300s", id, fmt.Sprint(drawn), fmt.Sprint(t))
		}
	}
	if got.Things.Len() != count || got.Players.Len() != w.Players.Len() || got.Bullets.Len() != w.Bullets.Len() {
		return fmt.Errorf("it has %d things, %d players and %d bullets, want %d, %d and %d",
			got.Things.Len(), got.Players.Len(), got.Bullets.Len(), count, w.Players.Len(), w.Bullets.Len())
	}
	return compareGround(got, w)
}

func isFiltered(got, want thing, how manner, private bool) bool {
	if !private {
		want.Code, want.Diary = 0, ""
	}
	if isRounded := how != exactManner && how != predictedManner; isRounded {
		if !near(got.Pos, want.Pos) || (got.Heading-want.Heading).Abs() > fixed.Pi/255 {
			return false
		}
		want.Pos, want.Heading = got.Pos, got.Heading
	}
	sameCargo := slices.EqualFunc(got.Cargo, want.Cargo, func(a, b parcel) bool { return a == parcel{Label: b.Label} })
	got.Cargo, want.Cargo = nil, nil
	return sameCargo && reflect.DeepEqual(got, want)
}
