package schema

import (
	"encoding/binary"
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

func TestQ16IsDescribedAndShownAsADecimal(t *testing.T) {
	type numbers struct{ Speed fixed.Q16 }
	plan := planOf[numbers](t)
	a, b := numbers{fixed.MustParseQ16("-0.3")}, numbers{fixed.MaxQ16}
	found, err := Diff(plan.Description(), plan.Append(nil, &a), plan.Append(nil, &b), 0)
	if err != nil || len(found) != 1 || found[0].A != "-0.3" || found[0].B != "32767.99998" {
		t.Errorf("got %+v, %v", found, err)
	}
}

// fixedText shows the encoding of a number with the given bits of fraction.
func fixedText(raw int64, fractionBits int) string {
	kind := map[int]Kind{16: Q16, 32: Q32}[fractionBits]
	return scalarText(kind, binary.LittleEndian.AppendUint64(nil, uint64(raw))[:kind.width()])
}
