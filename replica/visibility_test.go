package replica_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
)

const nobody = -1

func TestEachFieldGoesOnlyToThoseItsTagAllows(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	id := m.add(thing{Owner: 0, Pos: at(3, 4), Count: -7, Code: 1234, Diary: "dear", Cargo: []parcel{{Label: 5, Contents: 99}}})
	m.do(func(w *world) { w.Rows[0], w.Board = row{Score: 3, Plan: 9}, []byte("chess") })
	m.run(time.Second)
	owner, other := m.clients[0], m.clients[1]
	for _, c := range m.clients {
		w, got := c.State(), c.thing(id)
		if got.Pos != at(3, 4) || got.Count != -7 || !slices.Equal(got.Cargo, []parcel{{Label: 5}}) {
			t.Errorf("peer %d has %+v", c.id, got)
		}
		if w.Key != 0 || w.Rand != (kernel.SecretRand{}) || string(w.Board) != "chess" || w.Rows[0].Score != 3 || c.Match().Seed != 0 {
			t.Errorf("peer %d has the state %+v", c.id, w)
		}
	}
	if got := owner.thing(id); got.Code != 1234 || got.Diary != "dear" || owner.State().Rows[0].Plan != 9 || owner.body().Ammo != fullAmmo {
		t.Errorf("the owner has %+v and the rows %v", got, owner.State().Rows)
	}
	if got := other.thing(id); got.Code != 0 || got.Diary != "" || other.State().Rows[0].Plan != 0 || other.State().Bodies[0] != 0 {
		t.Errorf("another seat has %+v, the rows %v and the bodies %v", got, other.State().Rows, other.State().Bodies)
	}
}

func TestAnAllyGetsTheOwnersFieldsWhileItIsOne(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	id := m.add(thing{Owner: 0, Code: 7})
	m.run(time.Second)
	m.see = func(w *world, v *replica.View) {
		seeNear(w, v)
		v.Share(0)
	}
	m.run(time.Second)
	ally := m.clients[1]
	if ally.thing(id).Code != 7 || ally.State().Bodies[0] == 0 {
		t.Fatalf("the ally has %+v and the bodies %v", ally.thing(id), ally.State().Bodies)
	}
	m.see = seeNear
	m.run(time.Second)
	if ally.thing(id).Code != 0 || ally.State().Bodies[0] != 0 {
		t.Fatalf("the former ally has %+v and the bodies %v", ally.thing(id), ally.State().Bodies)
	}
}

func TestANewOwnerGetsPrivateFieldsThatHaveNotChangedAndTheOldOneLosesThem(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	id := m.add(thing{Owner: 0, Code: 7, Diary: "mine"})
	m.run(time.Second)
	m.do(func(w *world) { w.Things.Get(id).Owner = 1 })
	m.run(time.Second)
	if old, next := m.clients[0].thing(id), m.clients[1].thing(id); old.Code != 0 || old.Diary != "" || next.Code != 7 || next.Diary != "mine" {
		t.Fatalf("the old owner has %+v, and the new one %+v", old, next)
	}
	wantKinds(t, m.clients[0].things, replica.Entered)
}

func TestASeatsNewOwnerGetsNothingOfTheLastOnes(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.start()
	m.do(func(w *world) { w.Rows[0].Plan = 9 })
	m.clients[0].stuck = true
	if err := m.server.Release(1); err != nil {
		t.Fatal(err)
	}
	m.run(time.Second)
	next := m.join(2, replica.Options{AnySeat: true})
	m.afterFrame = func() {
		if next.Started() && next.State().Rows[0].Plan != 0 {
			t.Fatal("the new owner sees the plan of the last")
		}
	}
	m.until("the new owner has started", next.Started)
}

func TestAStillEntityWhoseFieldsAreAllZeroAppears(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{})
	m.run(time.Second)
	if m.clients[0].thing(id) == nil {
		t.Fatal("it has not appeared")
	}
}

func TestTheGameCanTellWhatHasStoppedFromWhatHasLeftOrBeenRemoved(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	stops, leaves := m.add(thing{Vel: at(0, 1)}), m.add(thing{Vel: at(1, 0)})
	dies := m.add(thing{Count: 5})
	m.run(time.Second / 2)
	m.do(func(w *world) { w.Things.Get(stops).Vel = fixed.Vec2{} })
	m.run(2 * time.Second)
	m.do(func(w *world) { w.Things.Remove(dies) })
	m.run(time.Second)
	c := m.clients[0]
	wantKinds(t, c.things, replica.Entered, replica.Entered, replica.Entered, replica.Left, replica.Removed)
	if left, removed := c.things[3], c.things[4]; left.ID != leaves || removed.ID != dies || removed.Value.Count != 5 {
		t.Fatalf("%+v has left, and %+v is removed", left, removed)
	}
	m.wantThings(m.server, c)
}

func TestAClientHearsNothingOfAHiddenEntityThatIsDestroyed(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{Vel: at(2, 0)})
	m.run(2 * time.Second)
	m.order(func(w *world, f *kernel.Frame[input]) {
		w.Things.Remove(id)
		kernel.Emit(f, rumour{About: id})
	})
	m.run(time.Second)
	wantKinds(t, m.clients[0].things, replica.Entered, replica.Left)
	if heard := m.clients[0].rumours; len(heard) > 0 {
		t.Fatalf("it has heard %v", heard)
	}
}

func TestAnEntityThatLeavesAndReturnsWithinARoundTripHasOneCopy(t *testing.T) {
	m := newMatch(t, 1, netsim.Link{Latency: 120 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.1}).start()
	id := m.add(thing{Count: 3})
	rounds := 0
	m.see = func(w *world, v *replica.View) {
		rounds++
		if rounds%3 != 0 || rounds > 200 {
			replica.Show(v, &w.Things, id, replica.Normal)
		}
	}
	m.run(12 * time.Second)
	c := m.clients[0]
	if c.State().Things.Len() != 1 || c.thing(id).Count != 3 || len(c.things) < 20 {
		t.Fatalf("it has %d things after %d changes", c.State().Things.Len(), len(c.things))
	}
}

func TestAnEntityThatIsShownForTwoReasonsStaysWhenOneEnds(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	exactly := fixed.Vec2{X: 12345}
	id := m.add(thing{Pos: exactly})
	m.see = func(w *world, v *replica.View) {
		replica.Show(v, &w.Things, id, replica.Exact)
		seeNear(w, v)
		replica.Show(v, &w.Things, id, replica.Hidden)
	}
	m.run(time.Second)
	c := m.clients[0]
	if got := c.thing(id).Pos; got != exactly {
		t.Fatalf("an exact entity is at %v", got)
	}
	m.see = seeNear
	m.run(time.Second)
	wantKinds(t, c.things, replica.Entered)
	if got := c.thing(id).Pos; got != (fixed.Vec2{}) {
		t.Fatalf("a rounded entity is at %v", got)
	}
}

func TestShowNearFindsWhatAScanFinds(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	random := kernel.NewRand(1)
	somewhere := func(reach int) fixed.Vec2 { return at(random.Range(-reach, reach), random.Range(-reach, reach)) }
	m.script = func(w *world, _ *kernel.Frame[input]) {
		for range 5 {
			w.Things.Add(thing{Pos: somewhere(1 << random.Range(3, 30))})
		}
		for id, th := range w.Things.All() {
			switch random.IntN(400) {
			case 0:
				w.Things.Remove(id)
			case 1:
				th.Pos = somewhere(1000)
			}
		}
	}
	found := 0
	m.see = func(w *world, v *replica.View) {
		centre, radius := somewhere(1<<random.Range(0, 30)), fixed.One<<random.Range(0, 30)
		asked := map[kernel.Entity]int{}
		replica.ShowNear(v, &w.Things, centre, radius, func(id kernel.Entity, _ *thing) replica.Weight {
			asked[id]++
			return replica.Hidden
		})
		found += len(asked)
		for id, th := range w.Things.All() {
			if within := th.Pos.Within(centre, radius); within != (asked[id] == 1) {
				t.Fatalf("%v at %v was asked about %d times, within %v of %v", id, th.Pos, asked[id], radius, centre)
			}
			delete(asked, id)
		}
		if len(asked) > 0 {
			t.Fatalf("these do not exist: %v", asked)
		}
	}
	m.run(15 * time.Second)
	if found < 10_000 {
		t.Fatalf("only %d were found", found)
	}
}

func TestACircleThatWandersShowsWhatAScanFinds(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	random := kernel.NewRand(1)
	within := func(reach fixed.Q32) fixed.Vec2 {
		return fixed.Vec2{X: random.FixedRange(-reach, reach), Y: random.FixedRange(-reach, reach)}
	}
	m.script = func(w *world, _ *kernel.Frame[input]) {
		w.Things.Remove(w.Things.Add(thing{}))
		for w.Things.Len() < 3000 {
			w.Things.Add(thing{Pos: within(200 * fixed.One)})
		}
		w.Things.Items[random.IntN(3000)].Pos = within(200 * fixed.One)
	}
	var centre fixed.Vec2
	radius := 30 * fixed.One
	m.see = func(w *world, v *replica.View) {
		stride := fixed.One / 16 << random.IntN(3)
		if random.Chance(1, 10) {
			stride <<= random.IntN(9)
		}
		centre = centre.Add(within(stride)).ClampLen(150 * fixed.One)
		radius = min(max(radius+within(stride).X/4, 20*fixed.One), 40*fixed.One)
		replica.ShowNear(v, &w.Things, centre, radius, nil)
		replica.ShowNear(v, &w.Things, centre.Neg(), radius/2, nil)
		for id, th := range w.Things.All() {
			if want := th.Pos.Within(centre, radius) || th.Pos.Within(centre.Neg(), radius/2); replica.Sees(v, &w.Things, id) != want {
				t.Fatalf("%v at %v should be shown within %v of %v: %v", id, th.Pos, radius, centre, want)
			}
		}
	}
	m.run(15 * time.Second)
}

// sentTo plays a match in which only hidden things differ by a variant, and returns all that a client is sent.
func sentTo(t *testing.T, variant uint64) []byte {
	m := newMatch(t, 2, oneWay(40*time.Millisecond, 0.1))
	m.options.Seed += variant
	var sent []byte
	m.net.Filter(func(_, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if to == 1 {
			sent = append(sent, data...)
		}
		return netsim.Deliver
	})
	m.start()
	seen, hidden := m.add(thing{Owner: 1, Cargo: make([]parcel, 2)}), m.add(thing{Pos: at(500, 0)})
	m.clients[1].play = func(tick kernel.Tick) input { return input{Aim: at(int(variant)*int(tick), 0)} }
	m.script = func(w *world, f *kernel.Frame[input]) {
		if noise := w.Rand.Uint64(); noise%4 == 0 {
			th := w.Things.Get(seen)
			th.Code, th.Cargo[1].Contents, w.Rows[1].Plan = uint32(noise), noise, uint8(noise>>8)
			w.Things.Get(hidden).Pos.Y = fixed.Q32(noise >> 28)
			kernel.Emit(f, rumour{Audience: 2})
		}
		if f.Tick%50 == 0 {
			kernel.Emit(f, rumour{Audience: 1 | uint8(variant)<<2})
		}
	}
	m.run(3 * time.Second)
	// It comes into sight at rest, whether or not it has just moved.
	m.script = nil
	m.do(func(w *world) { *w.Things.Get(hidden) = thing{Pos: at(5, 0)} })
	m.run(time.Second)
	return sent
}

func TestServersThatDifferOnlyInWhatASeatMayNotSeeSendItTheSameBytes(t *testing.T) {
	first, second := sentTo(t, 0), sentTo(t, 1)
	if !bytes.Equal(first, second) {
		t.Errorf("one sends %d bytes, and the other %d that differ", len(first), len(second))
	}
	if bytes.Contains(first, binary.AppendUvarint(nil, secretSeed)) {
		t.Error("the seed is among them")
	}
}
