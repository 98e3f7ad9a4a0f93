package replicacheck_test

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/proptest/replicacheck"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

type sabotage = replicacheck.Sabotage[fair]

// alsoSee makes the library show more than the game has.
func alsoSee(more func(s *fair, v *replica.View)) func(*replica.Rules[fair]) {
	return func(r *replica.Rules[fair]) {
		see := r.See
		r.See = func(s *fair, v *replica.View) {
			see(s, v)
			more(s, v)
		}
	}
}

func showEveryStall(s *fair, v *replica.View) { replica.ShowAll(v, &s.Stalls, replica.Normal) }

func shareEverySeat(_ *fair, v *replica.View) {
	for seat := range kernel.Seat(fairSeats) {
		v.Share(seat)
	}
}

// steeredBy makes the library stop a seat's prediction while something that is hidden is so.
func steeredBy(hidden func(s *fair, v *replica.View) bool) sabotage {
	return sabotage{Twins: alsoSee(func(s *fair, v *replica.View) {
		if hidden(s, v) {
			replica.Interpolate(v, &s.Visitors, s.Bodies[v.Seat()])
		}
	})}
}

func isWindy(s *fair, _ *replica.View) bool { return s.Wind > 0 }

func seesAnOddCost(s *fair, v *replica.View) bool {
	for id, st := range s.Stalls.All() {
		for _, w := range st.Prices {
			if w.Cost%2 == 1 && replica.Sees(v, &s.Stalls, id) {
				return true
			}
		}
	}
	return false
}

func hasOddTreasure(s *fair, _ *replica.View) bool {
	var sum uint16
	for i := range s.Ground.Len() {
		sum += s.Ground.At(i).Treasure
	}
	return sum%2 == 1
}

func hasScent(s *fair, _ *replica.View) bool { return s.Scent.Len() > 0 }

func blank(ground *kernel.Paged[turf]) {
	length := ground.Len()
	ground.Resize(0)
	ground.Resize(length)
}

func onGround(doctor func(ground *kernel.Paged[turf])) sabotage {
	return sabotage{Client: func(s *fair, _ *scene.Scene, _ kernel.EventSource) { doctor(&s.Ground) }}
}

func onStalls(doctor func(st *stall)) sabotage {
	return sabotage{Client: func(s *fair, _ *scene.Scene, _ kernel.EventSource) {
		for _, st := range s.Stalls.All() {
			doctor(st)
		}
	}}
}

// onChanges doctors the changes of the stalls in each frame that has one of a kind.
func onChanges(kind scene.ChangeKind, doctor func(changes []scene.Change, i int) []scene.Change) sabotage {
	return sabotage{Client: func(s *fair, held *scene.Scene, _ kernel.EventSource) {
		t := held.TableAt(plan.AddressOf(&s.Stalls))
		for i, c := range t.Changes {
			if c.Kind == kind {
				t.Changes = doctor(t.Changes, i)
				return
			}
		}
	}}
}

func repeatChange(changes []scene.Change, i int) []scene.Change { return append(changes, changes[i]) }

func dropChange(changes []scene.Change, i int) []scene.Change {
	return append(changes[:i], changes[i+1:]...)
}

func hearsCries(all bool) sabotage {
	return sabotage{Server: func(r *replica.Rules[fair]) {
		r.Events = []replica.EventRule[fair]{r.Events[0], replica.Event(func(*fair, *replica.View, cry) bool { return all })}
	}}
}

var libraryFaults = []struct {
	name          string
	sabotage      sabotage
	property      replicacheck.Property
	field, detail string // patterns
}{
	{"a secret steers the bytes", steeredBy(isWindy), replicacheck.NoLeak, "^Wind$", "other bytes"},
	{"a secret beneath a map steers them", steeredBy(seesAnOddCost), replicacheck.NoLeak, `^Stalls\[\]\.Prices\[\]\.Cost$`, "other bytes"},
	{"a secret in a Paged steers them", steeredBy(hasOddTreasure), replicacheck.NoLeak, `^Ground\[\]\.Treasure$`, "other bytes"},
	{"a secret Paged steers them", steeredBy(hasScent), replicacheck.NoLeak, "^Scent$", "other bytes"},
	{"a hidden entity is sent", sabotage{Twins: alsoSee(showEveryStall)}, replicacheck.NoLeak, `^Stalls\[\]`, "other bytes"},
	{"an event that is not heard is sent", sabotage{Twins: alsoSee(showEveryStall)}, replicacheck.NoLeak, "^$", "does not hear"},
	{"another seat's row is sent", sabotage{Twins: alsoSee(shareEverySeat)}, replicacheck.NoLeak, `^Bodies\[\]$`, "other bytes"},

	{"a client holds a hidden entity", sabotage{Server: alsoSee(showEveryStall)}, replicacheck.TrueValues, `^Stalls\[`, "did not show"},
	{
		"a client holds another seat's field", sabotage{Server: alsoSee(shareEverySeat)},
		replicacheck.TrueValues, `^(Bodies|Hands|Purses|Visitors|Stalls)\[`, "the client has it",
	},
	{
		"a client holds a wrong value",
		sabotage{Server: func(r *replica.Rules[fair]) {
			see := r.See
			r.See = func(s *fair, v *replica.View) {
				s.Clock++
				see(s, v)
				s.Clock--
			}
		}},
		replicacheck.TrueValues, "^Clock$", "the client has it as",
	},
	{"a value is drawn wrongly", onStalls(func(st *stall) { st.Moves += 100 }), replicacheck.TrueValues, `\.Moves$`, "draws"},
	{"an element is made up", onGround(func(g *kernel.Paged[turf]) { g.Edit(7).Mud = 9 }), replicacheck.TrueValues, `^Ground\[7\]$`, "never had"},
	{
		"a Paged stays blank", onGround(blank),
		replicacheck.Convergence, `^Ground\[`, "draws",
	},
	{"a mover overshoots", onStalls(func(st *stall) { st.Pos.X += fixed.One / 64 }), replicacheck.TrueValues, `\.Pos$`, "draws"},
	{
		"a prediction never comes back",
		sabotage{Client: func(s *fair, held *scene.Scene, _ kernel.EventSource) {
			for h := range held.TableAt(plan.AddressOf(&s.Visitors)).Holdings() {
				if h.Predicted && h.Drawn {
					s.Visitors.Get(h.ID).Pos.X++
				}
			}
		}},
		replicacheck.Convergence, `^Visitors\[.*\.Pos$`, "draws",
	},

	{"an entry is repeated", onChanges(scene.Entered, repeatChange), replicacheck.Entries, `^Stalls\[`, "twice"},
	{"an exit is repeated", onChanges(scene.Left, repeatChange), replicacheck.Entries, `^Stalls\[`, "left, and has not entered"},
	{"an entry is lost", onChanges(scene.Entered, dropChange), replicacheck.Entries, `^Stalls\[`, "in the client's state"},
	{"an exit is lost", onChanges(scene.Left, dropChange), replicacheck.Entries, `^Stalls\[`, "no change says so"},
	{
		"what has left counts as removed",
		onChanges(scene.Left, func(changes []scene.Change, i int) []scene.Change {
			changes[i].Kind = scene.Removed
			return changes
		}),
		replicacheck.Entries, `^Stalls\[`, "still has it",
	},

	{"everyone hears", hearsCries(true), replicacheck.Audience, "^cry$", "does not hear"},
	{"nobody hears", hearsCries(false), replicacheck.Audience, "^cry$", "has not shown it"},
	{
		"an event is repeated",
		sabotage{Client: func(_ *fair, _ *scene.Scene, source kernel.EventSource) {
			rule := probe.RuleOf(&fairRules().Events[1])
			for _, e := range rule.Read(source, kernel.Shown) {
				rule.Show(source, e)
			}
		}},
		replicacheck.Audience, "^cry$", "shown it before",
	},

	{"the cap is doubled", sabotage{Server: func(r *replica.Rules[fair]) { r.Bytes *= 2 }}, replicacheck.ByteCap, "", "the cap is 2560"},
}

func TestALibrarysFaultIsFoundAndNamed(t *testing.T) {
	for _, fault := range libraryFaults {
		t.Run(fault.name, func(t *testing.T) {
			p, rules := fairPlan{stalls: 12}, fairRules()
			if strings.Contains(fault.field, "Ground") || strings.Contains(fault.field, "Scent") {
				p.ground = 400
			}
			if fault.property == replicacheck.ByteCap {
				p.stalls, rules.Bytes = 100, 2560
			}
			if fault.property == replicacheck.NoLeak && fault.field != "^$" {
				rules.Events = rules.Events[:1] // Whoever is shown more stalls would also hear more cries.
			}
			result := testkit.Must(replicacheck.Play(&replicacheck.Setup[fair, fairInput]{
				Game: p.game(), Rules: rules, Match: kernel.Match{Seats: 2, Seed: 1}, Ticks: 120, Seed: 1, Sabotage: fault.sabotage,
				Players: func(*fair) []fairInput { return []fairInput{{X: 2}, {Y: -2, Throw: true}} },
			}))
			f := result.Fault
			if f == nil || f.Property != fault.property || !matches(fault.field, f.Field) || !matches(fault.detail, f.Detail) {
				t.Errorf("want property %d in the field %q with %q, and got %+v", fault.property, fault.field, fault.detail, f)
			}
		})
	}
}
