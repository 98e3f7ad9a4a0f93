package rollback_test

import (
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

func TestRollbackEqualsTheForwardRun(t *testing.T) {
	const ticks = 120
	property := prop.ForAll(func(seed uint64, inputs []uint16, peers, latency, loss, window int) string {
		l := netsim.Link{
			Latency: time.Duration(latency) * ms, Jitter: time.Duration(latency) * ms / 2, Loss: float64(loss) / 100,
			Burst: float64(seed % 4), Duplicate: 0.05, Reorder: 0.1,
		}
		a := match(t, seed, rollback.Options{}, l, arena.Owners(peers)...)
		a.Game, a.Config.Timeout = arena.Counting(ticks), -1
		a.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
			return inputs[(int(seat)*ticks+int(t))/(1+int(seat))%len(inputs)]
		}
		for i, id := range a.Config.Owners {
			a.Join(id, func(s *setup) { s.Mode = mode(rollback.Options{Delay: int(seed>>(3*i)) & 3, Window: window + i}) })
		}
		a.Until(5*time.Minute, done)
		if err := a.Verify(); err != nil {
			return err.Error()
		}
		return ""
	}, gen.UInt64(), gen.SliceOfN(200, gen.OneGenOf(gen.UInt16(), gen.UInt16Range(0, 1))),
		gen.IntRange(2, 8), gen.IntRange(0, 200), gen.IntRange(0, 40), gen.IntRange(1, 12))
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MaxShrinkCount = 50
	if r := property.Check(parameters); !r.Passed() {
		t.Errorf("%v %v\n%v", r.Labels, r.Error, r.Args)
	}
}
