package seating

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

var anything = Rules{Bots: true, Absences: true}

// member acts in a real room, through the actions that it is offered.
type member struct {
	*lobby.Room
	t *testing.T
}

func gather(t *testing.T, seats int, names ...string) (members []member) {
	server := lobbytest.Start(t)
	for _, name := range names {
		config := lobby.Config{Server: server, Game: "g", Room: "R", Name: name, Seats: seats, Netcode: lobby.Hosted}
		members = append(members, member{lobbytest.Enter(t, config), t})
	}
	for _, m := range members {
		m.await("all have come", func(t *Table) bool { return t.Taken == len(names) })
	}
	return members
}

func (m member) table() *Table { return new(New(m.State(), anything)) }

func (m member) await(what string, holds func(*Table) bool) {
	m.t.Helper()
	testkit.Eventually(m.t, what, func() bool { return holds(m.table()) })
}

func (m member) choose(actions []Action, label string) {
	m.t.Helper()
	i := slices.Index(labels(actions), label)
	if i < 0 {
		m.t.Fatalf("%q is not among %q", label, labels(actions))
	}
	testkit.OK(m.t, actions[i].Request(m.t.Context(), m.Room))
}

func (m member) do(row int, label string) {
	m.t.Helper()
	table := m.table()
	m.choose(table.Actions(table.Rows[row]), label)
}

func labels(actions []Action) (all []string) {
	for _, a := range actions {
		all = append(all, a.Label)
	}
	return all
}

func TestASwapIsShownUntilItIsWithdrawnOrAgreed(t *testing.T) {
	members := gather(t, 3, "Ann", "Bob", "Cy")
	bob, cy := members[1], members[2]
	wanted := func(t *Table) bool {
		suitor, found := t.Suitor()
		return found && suitor.Name == "Bob"
	}
	bob.do(2, "Ask to swap seats")
	cy.await("Cy sees the wish", wanted)
	bob.await("Bob sees the wish", func(t *Table) bool { return t.Own.Wants == 2 })
	bob.do(2, "Stop asking to swap")
	cy.await("the wish has gone", func(t *Table) bool { return !wanted(t) })
	bob.await("Bob has no wish", func(t *Table) bool { return t.Own.Wants == NoSeat })
	bob.do(2, "Ask to swap seats")
	cy.await("Cy sees the wish again", wanted)
	cy.do(1, "Agree to swap")
	bob.await("they have swapped", func(t *Table) bool { return t.Own.Seat == 2 && t.Rows[1].Name == "Cy" })
}

func TestAPlayerWatchesAndSitsDownAgain(t *testing.T) {
	members := gather(t, 3, "Ann", "Bob")
	ann, bob := members[0], members[1]
	bob.do(1, "Watch instead")
	ann.await("Bob is listed last", func(t *Table) bool { return t.Spectators == 1 && t.Rows[3].Name == "Bob" })
	if _, allowed := ann.table().SwitchRole(); allowed {
		t.Error("the only player is offered to watch")
	}
	ann.do(1, "Close to everyone")
	bob.await("the seat is closed", func(t *Table) bool { return t.Rows[1].Kind == lobby.Closed })
	action, _ := bob.table().SwitchRole()
	bob.choose([]Action{action}, "Take a seat")
	bob.await("Bob has the seat that is not closed", func(t *Table) bool { return t.Own.Seat == 2 })
}

func TestTheOwnerFillsSeatsAndBans(t *testing.T) {
	members := gather(t, 5, "Ann", "Bob")
	ann := members[0]
	ann.choose(ann.table().Fills(), "Give to a bot")
	ann.await("bots have the rest", func(t *Table) bool { return t.Free == 0 && t.Bots == 3 })
	ann.do(1, "Ban")
	ann.await("Bob is banned", func(t *Table) bool { return t.Taken == 1 && len(ann.State().Bans) == 1 })
}

func TestOnlyWhatTheRoomAndTheGameAllowIsOffered(t *testing.T) {
	members := gather(t, 3, "Ann", "Bob")
	owner, guest := members[0].State(), members[1].State()
	quick, afterMatch := members[0].State(), members[0].State()
	quick.Quick = true
	afterMatch.Members[1].InMatch = true
	for name, c := range map[string]struct {
		table Table
		row   int
		want  []string
	}{
		"a guest, a player":       {New(guest, anything), 0, []string{"Ask to swap seats"}},
		"a guest, a vacancy":      {New(guest, anything), 2, []string{"Sit here"}},
		"the owner, a player":     {New(owner, anything), 1, []string{"Swap seats", "Kick", "Ban"}},
		"a game with no absences": {New(owner, Rules{Bots: true}), 2, []string{"Sit here", "Give to a bot"}},
		"a game with no bots":     {New(owner, Rules{Absences: true}), 2, []string{"Sit here", "Leave open to a latecomer", "Close to everyone"}},
		"a quick match":           {New(quick, anything), 1, []string{"Ask to swap seats"}},
		"before all have decided": {New(afterMatch, anything), 2, nil},
	} {
		if got := labels(c.table.Actions(c.table.Rows[c.row])); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoTwoSeatsShareAColorWhileThereAreEnough(t *testing.T) {
	lineup := []lobby.Seat{{}, {Data: "blue"}, {Data: "blue"}, {Data: "no color"}}
	if got, want := Colors(lineup), []Color{1, 0, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	crowd := make([]lobby.Seat, 200)
	crowd[198].Data, crowd[199].Data = "red", "red"
	if got := Colors(crowd); got[198] != 1 || got[199] != 1 || got[16] != 0 {
		t.Errorf("a crowd has %v", got)
	}
}
