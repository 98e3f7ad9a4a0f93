package membership

// These tests check the drop vote by visiting every state of a model. Each suspicion, vote, count, decision and deadline
// in the model is a call on a real Table. The code around the Table follows mesh/drop.go, and must change with that file.
//
// # The model
//
//   - Any peer may die at any moment, and any peer may suspect a live one at any moment. Such a false suspicion also stands
//     for a deadline that passes too early, and for siding with the accused in the middle of a vote.
//   - A vote may arrive late, out of order, many times or never. A peer repeats its newest vote to the peers that it trusts.
//   - A peer takes nothing from a suspect, and suspects whomever a trusted vote names. A peer that is voted out suspects the
//     voter, which is the same step as timing the voter out.
//   - A peer answers a vote with the records that the voter lacks, once and reliably, in batches of any size. They are taken
//     only for a suspect that has not been dropped. What a dead peer has sent may or may not arrive.
//   - Peer A may be a cheat that stays alive: it never votes, or it claims records and passes none on.
//
// # The properties
//
// Safety holds in every state: see checkSafety. For liveness, note that each step adds a suspect, a record, a counted vote,
// a drop or a message, and that none is ever undone. So there are no cycles, and once faults stop, every run ends in a state
// where no step is inevitable. There, every honest peer must have dropped every suspect. The deadline of an honest peer
// does not count as inevitable, so the check also shows that only a cheat ever makes the deadline necessary.
//
// # The bounds
//
// Deaths are always unlimited, and so are the suspicions that follow from a death or from another suspicion.
//
//	peers  peer A       records in a copy of a log  false suspicions  under ISOTICK_SOAK
//	2, 3   all three    0 to 2                      unlimited
//	4      honest       0 to 1                      1                 unlimited
//	4      honest       0 to 2                      none
//	4      mute         0 to 1                      unlimited
//	4      withholding  0 to 1                      none              unlimited
//
// The model has no admissions, and does not call Forget. A cheat that denies a record breaks the vote, as a test below shows.
//
// # The reductions
//
//   - A copy of a log gets its length when its author is first suspected, as any length that covers the confirmed ticks.
//     Before that, the length could only delay a decision, and the model may delay any decision anyway.
//   - A peer dies at the moment when another times it out. Until then a dead peer cannot be told from a slow one.
//   - Messages that can have no effect are discarded, and a peer without mutual trust is retired: see retireIsolated.
//   - States that differ only in the peers' names are one state. The lines of a vote are taken in every order to allow this.
//   - States are stored as 64-bit hashes under a new seed each run. A million states collide in fewer than 1 run of 10^7.

import (
	"errors"
	"os"
	"reflect"
	"testing"
)

func anyFaults(peers int, records int64, roleOfA role) bounds {
	return bounds{peers: peers, records: records, falseSuspicions: unlimited, roleOfA: roleOfA}
}

func fewFalseSuspicions(b bounds, limit uint8) bounds {
	b.falseSuspicions = limit
	return b
}

func unreduced(b bounds) bounds {
	b.unreduced = true
	return b
}

func expectNoViolation(t *testing.T, b bounds) {
	t.Helper()
	s := newSearch(b)
	err := s.run()
	if err != nil {
		t.Fatal(err)
	}
	if s.finals < 2 {
		t.Fatal("no run leaves the first state and comes to an end")
	}
	t.Logf("%d states, of which %d are final", len(s.origins), s.finals)
}

func TestEveryRunOfTheVoteEndsInAgreement(t *testing.T) {
	tests := []struct {
		name   string
		bounds bounds
	}{
		{"two peers", unreduced(anyFaults(2, 2, honest))},
		{"two peers, one mute", unreduced(anyFaults(2, 2, mute))},
		{"two peers, one withholding", unreduced(anyFaults(2, 2, withholding))},
		{"three peers", unreduced(anyFaults(3, 2, honest))},
		{"three peers, one mute", unreduced(anyFaults(3, 2, mute))},
		{"three peers, one withholding", unreduced(anyFaults(3, 2, withholding))},
		{"four peers", fewFalseSuspicions(anyFaults(4, 1, honest), 1)},
		{"four peers, longer logs", fewFalseSuspicions(anyFaults(4, 2, honest), 0)},
		{"four peers, one mute", anyFaults(4, 1, mute)},
		{"four peers, one withholding", fewFalseSuspicions(anyFaults(4, 1, withholding), 0)},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { expectNoViolation(t, test.bounds) })
	}
}

func TestFourPeersAgreeAfterAnyNumberOfFalseSuspicions(t *testing.T) {
	if os.Getenv("ISOTICK_SOAK") == "" {
		t.Skip("set ISOTICK_SOAK=1 to run this")
	}
	t.Run("all honest", func(t *testing.T) { expectNoViolation(t, anyFaults(4, 1, honest)) })
	t.Run("one withholding", func(t *testing.T) { expectNoViolation(t, anyFaults(4, 1, withholding)) })
}

// Run this with -v to read the counterexamples.
func TestTheCheckerFindsBrokenRules(t *testing.T) {
	tests := []struct {
		name    string
		broken  brokenRule
		peers   int
		roleOfA role
		want    error
	}{
		{"deciding without all votes", decidesWithoutAllVotes, 3, honest, errDisagreement},
		{"keeping votes when the suspects widen", keepsVotesWhenSuspectsWiden, 4, honest, errDisagreement},
		{"taking records from a suspect", takesRecordsFromSuspects, 3, honest, errDisagreement},
		{"never passing records on", neverPassesRecordsOn, 3, honest, errHonestLate},
		{"no deadline for a vote", hasNoDeadline, 3, mute, errStuck},
		{"no deadline for claimed records", hasNoDeadlineForClaims, 3, withholding, errStuck},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			b := fewFalseSuspicions(anyFaults(test.peers, 1, test.roleOfA), 0)
			b.broken = test.broken
			err := newSearch(b).run()
			if !errors.Is(err, test.want) {
				t.Fatalf("got %v, want a counterexample in which %v", err, test.want)
			}
			t.Log(err)
		})
	}
}

// The vote believes a peer that says it lacks a record. If that peer passes the record on all the same, the honest peers can
// play different inputs, and only their state hashes can tell them so.
func TestTheVoteDoesNotWithstandADeniedRecord(t *testing.T) {
	err := newSearch(fewFalseSuspicions(anyFaults(4, 1, denying), 0)).run()
	if !errors.Is(err, errDisagreement) {
		t.Fatalf("got %v, want a counterexample in which %v", err, errDisagreement)
	}
	t.Log(err)
}

// The model rebuilds a Table from its own state at each step, and would silently lose a new field.
func TestTheModelKeepsEveryFieldOfATable(t *testing.T) {
	known := map[reflect.Type]int{reflect.TypeFor[Table](): 2, reflect.TypeFor[member](): 4, reflect.TypeFor[Suspect](): 3}
	for typ, fields := range known {
		if typ.NumField() != fields {
			t.Errorf("%v has %d fields, and workbench.load knows %d", typ, typ.NumField(), fields)
		}
	}
}
