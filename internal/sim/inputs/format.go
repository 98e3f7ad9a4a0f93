package inputs

import (
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/sim/roster"
)

// NewFormat returns the layout of a game's encoded inputs. In a mesh, where no server bounds a lag, only zero is a valid one.
func NewFormat[I any](inputType *schema.Type[I], limits Limits, tickRate int) roster.Format {
	size, _ := inputType.FixedSize()
	format := roster.Format{
		Size:     size,
		MaxInput: limits.MaxInput,
		Idle:     inputType.Append(nil, new(I)),
		Budget:   budget.Rule{PerSecond: int64(limits.Budget), Burst: int64(limits.MaxInput), TickRate: int64(tickRate)},
	}
	var mustBeZero schema.Lags[I]
	if !limits.Ordered {
		mustBeZero = lagsOf(inputType)
	}
	if size == 0 || !inputType.Free() || mustBeZero.Len() > 0 {
		probe := new(I)
		format.Valid = func(input []byte) bool {
			return inputType.DecodeInto(input, probe) == nil && !hasLag(&mustBeZero, probe)
		}
	}
	return format
}
