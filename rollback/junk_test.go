package rollback_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

// hostile delivers junk between the real messages, and refuses every third send.
type hostile struct {
	peer.Transport
	junk  [][]byte
	sends int
	made  int64
}

func (h *hostile) Send(to peer.ID, lane peer.Lane, data []byte) error {
	h.sends++
	if h.sends%3 == 0 {
		return fmt.Errorf("send %d: %w", h.sends, peer.ErrBusy)
	}
	return h.Transport.Send(to, lane, data)
}

func (h *hostile) Receive() (peer.Message, bool) {
	if n := len(h.junk) - 1; n >= 0 {
		m := peer.Message{From: 2, Data: h.junk[n]}
		h.junk = h.junk[:n]
		h.made++
		return m, true
	}
	m, ok := h.Transport.Receive()
	for n := range m.Data {
		damaged := bytes.Clone(m.Data)
		damaged[n] ^= 0xff
		h.junk = append(h.junk, damaged, damaged[:n])
	}
	return m, ok
}

func TestJunkIsCountedAndDropped(t *testing.T) {
	var old [][]byte
	for id := uint64(1); id <= 2; id++ {
		a := match(t, 14, rollback.Options{}, netsim.Link{Latency: 30 * ms}, 1, 2)
		a.Config.MatchID = id
		h := &hostile{Transport: a.Net.Endpoint(1)}
		one := a.Join(1, func(s *setup) { s.Transport = h })
		a.Join(2)
		previous := old
		a.Net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			if from == 2 {
				old = append(old, bytes.Clone(data))
			}
			return netsim.Deliver
		})
		a.Reach(50, 3*time.Second)
		h.junk = append(slices.Clone(previous), make([]byte, 1<<20))
		a.Reach(200, 5*time.Second)
		a.CheckWhole()
		if s := one.Stats(); s.Rejected < h.made || h.made < 1000 || s.Peers[0].SendFailures != int64(h.sends/3) {
			t.Errorf("%d junk messages, %d rejected; %d sends, %d failures", h.made, s.Rejected, h.sends, s.Peers[0].SendFailures)
		}
	}
}
