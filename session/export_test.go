package session

import "github.com/isotick/isotick/peer"

// Seal frames a message as this session would for a peer, so that a test's nonsense gets past the check.
func (s *Session[S, I]) Seal(to peer.ID, message []byte) []byte {
	return s.driver.remote(to).out.Seal(message)
}

// ClaimBudget makes this session name a budget in the handshake that it does not keep, as a modified client might.
func (s *Session[S, I]) ClaimBudget(budget uint64) { s.driver.terms.Budget = budget }

// Order appends a local record with any bytes as its orders, as a modified client might.
func (s *Session[S, I]) Order(orders []byte) {
	d := &s.driver
	if record, err := d.game.Pull(nil, d.local.Stream); err == nil {
		d.local.Log.Append(append(record, orders...))
	}
}
