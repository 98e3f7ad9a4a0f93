// Package budget meters the bytes of one seat's inputs. It counts in ticks, not in time, so every peer reaches the
// same verdict.
package budget

// Rule is a token bucket.
type Rule struct{ PerSecond, Burst, TickRate int64 }

// Account is one seat's use of a rule. The zero value has the whole burst.
type Account struct {
	tick int64
	debt int64 // in bytes times the tick rate
}

// Spend takes bytes on a tick, or reports false and takes nothing. Ticks must not go back.
func (a *Account) Spend(r Rule, tick int64, bytes int) bool {
	// Count no more ticks than it takes to repay the debt, so that the product below cannot overflow.
	passed := min(tick-a.tick, a.debt/r.PerSecond+1)
	a.tick = tick
	a.debt = max(a.debt-passed*r.PerSecond, 0)
	debt := a.debt + int64(bytes)*r.TickRate
	if debt > r.Burst*r.TickRate {
		return false
	}
	a.debt = debt
	return true
}
