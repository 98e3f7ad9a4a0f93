package desync_test

import (
	"fmt"
	"testing"

	"github.com/isotick/isotick/desync"
)

// halt stands for a test where an example has none.
type halt struct{ testing.TB }

func (halt) Helper() {}

func ExampleBisect() {
	// A game gets this from Config.OnDesync, or from ReadCapture. Here peer 2 dealt one point too many.
	capture := planted(halt{}, 2, wound)

	report, err := desync.Bisect(battle(nil), capture)
	if err != nil {
		panic(err)
	}
	fmt.Println(report)
	// Output:
	// first difference on tick 40, in "combat"
	//   Units[1].HP    peer 1: 37    peer 2: 36
	// peer 2 disagrees with a re-run here; the inputs were the same
}

func ExampleRecheck() {
	// A test would load this with ReadCapture, from a file in testdata.
	capture := planted(halt{}, 2, wound)

	readsScratch := battle(func(s *world) { s.Units[1].HP -= s.Seen })
	fixed := battle(nil)
	fmt.Println(desync.Recheck(readsScratch, capture))
	fmt.Println(desync.Recheck(fixed, capture))
	// Output:
	// desync: on tick 40, in "combat", the step depends on something outside the snapshot: fresh loads agree here, and a run after other ticks differs, as with a scratch field
	// <nil>
}
