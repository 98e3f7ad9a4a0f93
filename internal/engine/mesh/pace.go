package mesh

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/netcode/packet"
)

const (
	// timingInterval is the interval between sync packets that carry timing.
	timingInterval = pacing.ChoreInterval
	// sixteenths is the unit of positions in sync packets, and heldUnit that of an echo's age.
	sixteenths = 16
	heldUnit   = 250 * time.Microsecond
	// slowestPace is the least share of full speed that a player is believed to keep.
	slowestPace = 1.0 / 16
)

func (m *Mesh) timingFor(p *player) packet.Timing {
	echo, held, hasEcho := p.link.Meter.Echo(m.Pacer.Now)
	lead, hasLead := p.timing.skew.Lead()
	return packet.Timing{
		HasEcho:  hasEcho,
		Echo:     echo,
		Held:     uint32(min(held, time.Hour) / heldUnit),
		Position: int64(m.Pacer.Position*sixteenths + 0.5),
		HasLead:  hasLead,
		Lead:     int64(math.Round(lead * sixteenths)),
		Delay:    uint8(m.Pacer.Delay),
		Load:     uint8(math.Ceil((1 - m.Pacer.Load.Pace) * 255)),
	}
}

func (m *Mesh) onTiming(p *player, t *packet.Timing) {
	now := m.Pacer.Now
	// A packet that has waited for a late Update says nothing about the link or the other's pace.
	timely := !m.Pacer.Clock.Hitched()
	if t.HasEcho {
		if fresh := p.link.Meter.Echoed(t.Echo, time.Duration(t.Held)*heldUnit, now, timely); fresh {
			p.link.Watch.Answer()
		}
	}
	if timely {
		p.timing.skew.Observe(m.Pacer.Position + m.Pacer.Clock.Waited() - float64(t.Position)/sixteenths)
	}
	if t.HasLead {
		p.timing.skew.Told(float64(t.Lead) / sixteenths)
	}
	p.timing.position = t.Position / sixteenths
	p.timing.heardAt = now
	p.timing.delay = int(t.Delay)
	p.timing.load.Set(max(1-float64(t.Load)/255, slowestPace), now)
}

// Pace returns the mean offset from the players that are in touch, and the pace of the slowest player.
func (m *Mesh) Pace() (ahead, slowest float64) {
	var sum, count float64
	slowest = 1
	for p := range m.trusted() {
		slowest = min(slowest, p.timing.load.Pace)
		offset, known := p.timing.skew.Ahead()
		if known && !p.interrupted && p.member.Start <= m.Match.Head.Tick {
			sum += offset
			count++
		}
	}
	return sum / max(count, 1), slowest
}

// Front returns the furthest tick that any player has probably reached by now.
func (m *Mesh) Front() int64 {
	var front int64
	for p := range m.trusted() {
		if p.hasSpoken() {
			age := min(m.Pacer.Now-p.timing.heardAt, pacing.SlowRepeat) + p.link.RoundTrip()/2
			front = max(front, p.timing.position+m.Pacer.TicksIn(age))
		}
	}
	return front
}

// AppendLinks appends each link whose round trip has been measured.
func (m *Mesh) AppendLinks(links []policy.Link) []policy.Link {
	for p := range m.trusted() {
		roundTrip, measured := p.link.Meter.RoundTrip()
		if !measured {
			continue
		}
		jitter, _ := p.link.Meter.Jitter()
		loss, _ := p.link.Meter.Loss()
		links = append(links, policy.Link{RoundTrip: roundTrip, Jitter: jitter, Loss: loss})
	}
	return links
}
