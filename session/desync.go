package session

import (
	"encoding/binary"
	"fmt"

	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// compare checks the other peers' hashes. A leaver's last word counts too.
func (d *driver) compare() {
	for _, r := range d.remotes {
		if tick, differs := r.witness.Check(&d.history); differs {
			for _, p := range d.players {
				d.transmit(p, peer.Reliable, p.out, binary.AppendUvarint(d.message(packet.KindDesync), uint64(tick)))
			}
			d.fail(&detailed{ErrDesync, fmt.Sprintf("desync: peer %d differs on a tick from %d to %d", r.id, r.witness.Verified(), tick-1)})
			return
		}
	}
}

func (d *driver) onDesync(r *remote, body []byte) bool {
	reader := wire.NewReader(body)
	tick := reader.Tick()
	if reader.Finish() != nil {
		return false
	}
	d.fail(&detailed{ErrDesync, fmt.Sprintf("desync: peer %d reports a difference before tick %d", r.id, tick)})
	return true
}
