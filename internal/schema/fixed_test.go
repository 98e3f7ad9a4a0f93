package schema

import (
	"testing"

	"github.com/isotick/isotick/fixed"
)

func TestFixedPointReadsAsPackageFixedWritesIt(t *testing.T) {
	type Q32 int64
	type numbers struct {
		Real    fixed.Q32
		Pretend Q32
	}
	plan := planOf[numbers](t)
	forSeeds(t, func(seed uint64) bool {
		v := numbers{fixed.Q32(seed) >> (seed % 64), 3}
		found, err := Diff(plan.Description(), plan.Append(nil, &v), plan.Append(nil, &numbers{Real: v.Real + 1}), 0)
		return err == nil && len(found) == 2 && found[0].A == v.Real.String() && found[1].A == "3"
	})
}
