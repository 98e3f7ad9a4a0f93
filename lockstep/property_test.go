package lockstep_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestLockstepRollbackAndAForwardRunAgree(t *testing.T) {
	const ticks = 60
	property := prop.ForAll(func(seed uint64, counts []int, peers, latency, loss, turn, delay int) string {
		l := netsim.Link{Latency: time.Duration(latency) * ms, Jitter: time.Duration(latency) * ms / 2, Loss: float64(loss) / 100, Duplicate: 0.05, Reorder: 0.1}
		var hashes []uint64
		for _, m := range []arena.Mode[uint64, []command]{
			mode(lockstep.Options{Turn: turn, Delay: delay}), arena.With(rollback.New[uint64, []command], rollback.Options{Delay: delay}),
		} {
			a := match(t, seed, lockstep.Options{}, l, peers)
			a.Mode, a.Config.Timeout = m, -1
			a.Input = func(seat kernel.Seat, t kernel.Tick) []command {
				return commands(seat, t, counts[(int(seat)*ticks+int(t))%len(counts)])
			}
			one := a.JoinAll()[0]
			a.Reach(ticks, 5*time.Minute)
			if err := a.Verify(); err != nil { // against the forward run
				return err.Error()
			}
			hashes = append(hashes, one.Ticks[ticks-1].Hash)
		}
		if hashes[0] != hashes[1] {
			return fmt.Sprintf("the hashes are %x", hashes)
		}
		return ""
	}, gen.UInt64(), gen.SliceOfN(100, gen.OneConstOf(0, 0, 0, 0, 0, 1, 1, 2, 40)),
		gen.IntRange(2, 6), gen.IntRange(0, 200), gen.IntRange(0, 30), gen.IntRange(1, 5), gen.IntRange(0, 6))
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests, parameters.MaxShrinkCount = 50, 50
	if r := property.Check(parameters); !r.Passed() {
		t.Errorf("%v %v\n%v", r.Labels, r.Error, r.Args)
	}
}

func TestWrongOptionNamesTheField(t *testing.T) {
	for field, o := range map[string]lockstep.Options{
		"Turn": {Turn: -1}, "Delay": {Delay: 999}, "MinDelay": {MinDelay: -1}, "MaxDelay": {MinDelay: 5, MaxDelay: 2},
		"Slow": {Slow: 9}, "DropAfter": {DropAfter: -1},
	} {
		_, err := lockstep.New(orders, session.Config[uint64, []command]{Match: kernel.Match{Seats: 1}, Input: busy}, o)
		if err == nil || !strings.Contains(err.Error(), "Options."+field) {
			t.Errorf("a wrong %s gives %v", field, err)
		}
	}
}
