package ice

import (
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/peer"
)

const (
	// tunnelAfter is how long a first search has to itself. It covers the gathering of candidates and the wait for a direct path.
	tunnelAfter = 3500 * time.Millisecond
	// hurriedTunnelAfter is for a match that stands still, and ends if that lasts.
	hurriedTunnelAfter = 1500 * time.Millisecond
	// On loopback a search takes a fraction of a second, but a browser on a machine with no network never finds a path.
	loopbackTunnelAfter = 700 * time.Millisecond

	callEvery = 500 * time.Millisecond
	// tunnelSilence is how long a call or an answer counts for. TCP may hold several back while it repairs a loss.
	tunnelSilence = 4 * callEvery
)

// Both are too short to be packets of QUIC.
const (
	tunnelCall   = 1 // the sender has no other path, and asks for the packets to come this way
	tunnelAnswer = 2
)

// tunnel is a pair's last resort, the relay through both members' connections to the lobby.
//
// An end that has lacked a path for too long calls through it at intervals. Both ends then send their packets that way too, until the
// calls stop. The search for a better path goes on meanwhile.
type tunnel struct {
	mesh *Mesh

	calling           atomic.Bool
	hopeless          atomic.Bool // the latest search cannot succeed, so there is nothing to wait for
	calledAt, heardAt moment      // the other end's latest call, and its latest message of any kind
	carriedAt         moment      // its latest packet of QUIC

	// Only the pair's run touches these.
	lackingSince, nextCall time.Duration
	announced              bool // onPath has been called for it
}

func (t *tunnel) isRecent(m *moment) bool {
	at := m.get()
	return at != 0 && t.mesh.now()-at < tunnelSilence
}

// inUse reports whether packets are to be sent through the tunnel.
func (t *tunnel) inUse() bool { return t.calling.Load() || t.isRecent(&t.calledAt) }

// works reports whether the tunnel is in use and the other end answers.
func (t *tunnel) works() bool { return t.inUse() && t.isRecent(&t.heardAt) }

// hurryTunnel says that there is no point in waiting for the present search.
func (p *pair) hurryTunnel() {
	p.tunnel.hopeless.Store(true)
	p.wake()
}

// tendTunnel calls through the tunnel if it is time to. It returns a channel that fires when to look again, or nil.
func (p *pair) tendTunnel(member *Member) <-chan time.Time {
	t, now := &p.tunnel, p.mesh.now()
	lacking := !p.hasWorkingRoute() && member.Tunnel && member.Online && (p.needed() || t.isRecent(&t.carriedAt))
	if !lacking {
		t.lackingSince, t.announced = 0, false
		t.calling.Store(false)
		return nil
	}
	if t.lackingSince == 0 {
		t.lackingSince = now
	}
	wait := tunnelAfter
	switch {
	case t.inUse() || t.hopeless.Load() || p.route.Load() == nil && t.carriedAt.get() != 0:
		wait = 0
	case p.mesh.config.Loopback && (InBrowser || member.Browser):
		wait = loopbackTunnelAfter
	case p.route.Load() != nil || member.Backup:
		wait = hurriedTunnelAfter
	}
	if left := t.lackingSince + wait - now; left > 0 {
		return time.After(left)
	}
	t.calling.Store(true)
	if now >= t.nextCall {
		t.nextCall = now + callEvery
		p.mesh.config.Tunnel(p.id, []byte{tunnelCall})
	}
	if t.works() && !t.announced {
		t.announced = true
		p.promotedAt.set(now)
		p.onPath()
	}
	return time.After(t.nextCall - now)
}

// HandlePacket takes what has come through the tunnel. It never blocks, and does not keep data.
func (m *Mesh) HandlePacket(from peer.ID, data []byte) {
	p := m.pair(from)
	if p == nil || len(data) == 0 {
		return
	}
	t, now := &p.tunnel, m.now()
	t.heardAt.set(now)
	if len(data) > 1 {
		t.carriedAt.set(now)
		m.deliver(p, data)
		return
	}
	if data[0] == tunnelCall {
		// Calls are answered at their own pace, so that a flood of them draws no flood.
		if before := t.calledAt.set(now); before == 0 || now-before >= callEvery/2 {
			m.config.Tunnel(from, []byte{tunnelAnswer})
		}
	}
	p.wake()
}
