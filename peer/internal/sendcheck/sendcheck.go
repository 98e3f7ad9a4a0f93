// Package sendcheck holds the rules on Send's arguments, so that the virtual network refuses what the real one does.
package sendcheck

import (
	"errors"
	"fmt"

	"github.com/isotick/isotick/peer"
)

// Check says why no transport can carry the message, or returns nil.
func Check(from, to peer.ID, lane peer.Lane, size int) error {
	switch {
	case from == peer.None || to == peer.None:
		return errors.New("peer 0 is peer.None, which neither sends nor receives; number peers from 1")
	case from == to:
		return fmt.Errorf("peer %d cannot send to itself", from)
	case lane > peer.Bulk:
		return fmt.Errorf("%v does not exist; use Datagram, Reliable or Bulk", lane)
	case lane == peer.Datagram && size > peer.MaxDatagram:
		return fmt.Errorf("a datagram of %d bytes is over the limit of %d; use the Reliable lane", size, peer.MaxDatagram)
	case size > peer.MaxMessage:
		return fmt.Errorf("a message of %d bytes is over the limit of %d; split it", size, peer.MaxMessage)
	}
	return nil
}
