package mesh

import (
	"encoding/binary"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

const unpauseInterval = 50 * time.Millisecond

// Unpaused gives each player a fresh timeout, since nobody had to answer or keep up during the pause.
func (m *Mesh) Unpaused() {
	for p := range m.trusted() {
		p.link.Watch.Progress()
		p.timing.load.Since = m.Pacer.Now
	}
}

// sendUnpause repeats word of the last unpause until each player is seen to have gone on.
//
//	uvarint   how many pauses have ended
//	uint16    who ended the last
func (m *Mesh) sendUnpause() {
	unpaused, by := m.Match.Tempo.Unpaused()
	for p := range m.trusted() {
		if p.unpaused >= unpaused || m.Pacer.Now < p.unpauseAt {
			continue
		}
		p.unpauseAt = m.Pacer.Now + unpauseInterval
		if m.Match.Tempo.Passed(p.witness.Confirmed()) || m.finished(p) {
			p.unpaused = unpaused
		}
		message := binary.AppendUvarint(m.Port.Begin(packet.KindUnpause), uint64(unpaused))
		message = binary.LittleEndian.AppendUint16(message, uint16(by))
		p.link.Send(peer.Datagram, message)
	}
}

func (m *Mesh) onUnpause(body []byte) bool {
	r := wire.NewReader(body)
	pauses := r.Tick()
	by := peer.ID(r.Uint16())
	if r.Finish() != nil {
		return false
	}
	m.Match.Tempo.Unpause(pauses, by)
	return true
}
