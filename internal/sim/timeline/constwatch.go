package timeline

import (
	"math"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
)

// constCopyLimit is about how many bytes of const data a session copies, so that a capture can name a field that was
// written. It is small because many sessions may share the same data.
const constCopyLimit = 1 << 20

// ConstWrite is one place where const data has changed.
type ConstWrite = schema.ConstWrite

// ConstWatch finds writes to a simulation's const data, which no rollback undoes.
type ConstWatch[S, I any] struct {
	sim   *Simulation[S, I]
	limit int
	kept  *schema.ConstCopy // nil if the state has no const data
}

func newConstWatch[S, I any](sim *Simulation[S, I]) *ConstWatch[S, I] {
	w := &ConstWatch[S, I]{sim: sim, limit: constCopyLimit}
	w.copyConst()
	return w
}

// copyConst takes the const data as it is now for the original.
func (w *ConstWatch[S, I]) copyConst() {
	if w.sim.stateType.ConstPath() != "" {
		w.kept = w.sim.stateType.CopyConst(w.sim.live.State(), w.limit)
	}
}

// WatchAllConst copies all of the const data, however large it is. It must be called before the first tick.
func (w *ConstWatch[S, I]) WatchAllConst() {
	w.limit = math.MaxInt
	w.copyConst()
}

// ConstWrites returns the first places where the const data has changed since Init attached it. If all of them are in
// data that was too large to copy, it returns one write with no path.
func (w *ConstWatch[S, I]) ConstWrites() []ConstWrite {
	if w.kept == nil {
		return nil
	}
	writes := w.kept.Writes(MaxListed + 1)
	if len(writes) == 0 && w.kept.Partial() && w.constHashChanged() {
		return []ConstWrite{{}}
	}
	return writes
}

// constHashChanged compares the const data with the hash that it had after Init, which every snapshot holds.
func (w *ConstWatch[S, I]) constHashChanged() bool {
	return control.Of(w.sim.live).Storage.Header().ConstHash != w.sim.stateType.ConstHash(w.sim.live.State())
}
