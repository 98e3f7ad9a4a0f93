package session

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/tempo"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Orders follow the inputs in a player's record, so all peers obey them on one tick and in one order. Each is a byte for
// its kind and then its body.
const (
	orderTempo = iota + 1
	orderAdmit
	orderBan // the peer, as a uint16
)

func (d *driver) appendOrders(record []byte) []byte {
	if d.tempo.Wishes() {
		record = d.tempo.Take(d.lead()).Append(append(record, orderTempo))
	}
	if d.admitting != nil {
		record, d.admitting = d.admitting.append(append(record, orderAdmit)), nil
	}
	if len(d.banning) > 0 {
		record, d.banning = binary.LittleEndian.AppendUint16(append(record, orderBan), uint16(d.banning[0])), d.banning[1:]
	}
	return record
}

// obey carries out the orders of a tick that has just been confirmed.
func (d *driver) obey(tick int64) {
	for _, m := range d.members {
		if !m.Plays(tick) {
			continue
		}
		for r := wire.NewReader(m.Orders(m.Log.At(tick).Record)); r.Len() > 0; {
			switch r.Byte() {
			case orderTempo:
				if o := tempo.ReadOrder(&r); r.Err() == nil {
					d.tempo.Apply(tick, m.key.Peer, d.self, o)
				}
			case orderAdmit:
				if a := readAdmission(&r); r.Err() == nil {
					d.admit(a, tick)
				}
			case orderBan:
				if id := peer.ID(r.Uint16()); r.Err() == nil {
					d.expel(id)
				}
			default:
				r.Fail(wire.ErrRange)
			}
			if r.Err() != nil {
				d.rejected++
			}
		}
	}
}

// enforceBudget removes the players whose inputs on a confirmed tick are past the budget, which no session of this library sends.
func (d *driver) enforceBudget(tick int64) {
	for _, m := range d.members {
		if m.remote != nil && m.Plays(tick) && !m.Afford(tick) {
			d.suspect(m.remote, membership.Removed)
		}
	}
}
