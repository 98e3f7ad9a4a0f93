package replicacheck

import (
	"time"

	"github.com/isotick/isotick/internal/deque"
)

// meter adds up what the network has taken for one client in the last second.
type meter struct {
	messages deque.Deque[message]
	total    int
}

type message struct {
	at   time.Time
	size int
}

// add counts a message, and returns the bytes of the second that ends with it.
func (m *meter) add(now time.Time, size int) int {
	for m.messages.Len() > 0 && now.Sub(m.messages.At(0).at) >= time.Second {
		m.total -= m.messages.PopFront().size
	}
	*m.messages.Push() = message{now, size}
	m.total += size
	return m.total
}
