package inputs

import (
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// lagsOf returns where the lags of an input type lie. The kernel has checked the type.
func lagsOf[I any](inputType *schema.Type[I]) schema.Lags[I] {
	lags, _ := inputType.Lags()
	return lags
}

func setLag[I any](lags *schema.Lags[I], input *I, lag kernel.Lag) {
	for i := range lags.Len() {
		*lags.At(input, i) = uint16(lag)
	}
}

func hasLag[I any](lags *schema.Lags[I], input *I) bool {
	for i := range lags.Len() {
		if *lags.At(input, i) != 0 {
			return true
		}
	}
	return false
}

// HasLags reports whether the input type has a kernel.Lag.
func (c *Commands[S, I]) HasLags() bool { return c.lags.Len() > 0 }

// AppendAged appends a valid input that is played so many ticks late, with its lags grown by that, and at most limit.
func (c *Commands[S, I]) AppendAged(b, input []byte, late int64, limit kernel.Lag) []byte {
	// A client names the tick that it gave an input for, so the lateness may be large enough to overflow.
	aging := min(max(late, 0), int64(limit)) * int64(kernel.LagPerTick)
	c.decode(input)
	for i := range c.lags.Len() {
		lag := c.lags.At(&c.decoded, i)
		*lag = uint16(min(int64(*lag)+aging, int64(limit)))
	}
	return c.inputType.Append(b, &c.decoded)
}
