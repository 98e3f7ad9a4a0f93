package meshpeer

import (
	"time"

	"github.com/isotick/isotick/internal/engine/mesh"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// PassTime lets the frame go by on the clock and on the links.
func (p *Peer) PassTime() {
	pacer := p.Pacer
	if p.Match.Started {
		debt := max(p.Config.Policy.Window+pacer.Delay, pacing.MinDebt)
		if p.role.follows() {
			// A follower must be able to owe what a frame at 60 Hz runs at its top speed.
			debt = max(debt, int(pacer.TicksIn(spectate.TopSpeed*time.Second/60)))
		}
		pacer.Clock.Pass(pacer.Elapsed, pacer.Speed, debt)
	}
	p.Mesh.PassTime()
}

// Tend checks the links, looks for the match, and joins the resyncs and drops that have begun.
func (p *Peer) Tend(chores bool) {
	if chores {
		p.Mesh.CheckLinks()
		p.adapt()
	}
	if p.role != playing && !p.Failed() {
		p.connect(chores)
	}
	if p.resync.Busy() {
		p.resync.Tend()
	}
	p.Mesh.ApplySuspicions()
	if p.stranded && !p.Failed() {
		p.recoverStranded()
	}
}

// Receive gives a message to the part that this role listens with, if it is for that part, and reports whether the
// message was valid.
func (p *Peer) Receive(message *peer.Message) bool {
	if !p.role.follows() {
		if outcome := p.Mesh.Receive(message); outcome != mesh.Unknown {
			return outcome == mesh.Accepted
		}
		return p.dispatchOutsider(message)
	}
	handled, valid := p.follower.Receive(message)
	if !handled {
		return p.dispatchOutsider(message)
	}
	if own := p.follower.TakeAdmission(); own != nil {
		p.becomeEntrant(own)
	}
	return valid
}

// dispatchOutsider handles a message from a peer that is neither a fellow member nor the source.
func (p *Peer) dispatchOutsider(message *peer.Message) bool {
	if packet.KindOf(message.Data) == packet.KindSide {
		return p.reunion != nil && p.reunion.Receive(message)
	}
	if handled, valid := p.receiveHandover(message); handled {
		return valid
	}
	if handled, valid := p.contacts.Receive(message); handled {
		return valid
	}
	return p.Publisher.Receive(message)
}

// adapt sets the pace and the input delay from the latest measurements.
func (p *Peer) adapt() {
	p.Pacer.Steer(p.Mesh.Pace())
	p.Mesh.CheckLoad()
	if p.Pacer.AutoDelay {
		p.links = p.Mesh.AppendLinks(p.links[:0])
		p.Pacer.TuneDelay(p.links)
	}
}

// connect finds the match, in the roles that have to.
func (p *Peer) connect(chores bool) {
	switch p.role {
	case connecting:
		p.tendHandover()
		if !p.Failed() {
			p.Mesh.Greet(chores)
		}
	case spectating, joining:
		p.follower.Seek()
	case playing, entering:
	}
}

// Simulate does this role's work on the ticks, and then what depends on how far they have come.
func (p *Peer) Simulate(chores bool) {
	switch {
	case !p.Match.Started:
	case p.resync.Active():
		if evidence := p.resync.Step(); evidence != nil {
			p.endResync(evidence)
		}
	case p.role.follows():
		p.follow()
	default:
		p.play(chores)
	}
	if (chores || p.Match.Ended) && !p.Failed() {
		p.tendPresence()
		if p.reunion != nil {
			p.seekReunion()
		}
	}
	if p.Config.Policy.RunAhead > 0 && !p.Failed() {
		p.runAhead()
	}
}

// Send sends to the players, the joiners and the subscribers.
func (p *Peer) Send(chores bool) {
	p.Pacer.Position = float64(p.Match.Head.Tick) + p.Pacer.Clock.Phase()
	p.Mesh.Send()
	if !p.contacts.Idle() {
		p.contacts.Send()
	}
	if !p.Publisher.Idle() {
		p.Publisher.Publish(chores || p.Match.Ended, p.Done())
	}
}

// Flush makes the next Send deliver all local records in a way that needs no later Update.
func (p *Peer) Flush() { p.Mesh.Flush() }

// Done reports whether the match has ended, and every trusted player is known to agree on how.
func (p *Peer) Done() bool {
	return p.Match.Ended && !p.resync.Active() && p.Mesh.Settled()
}

// Leave says goodbye to everyone.
func (p *Peer) Leave() (evidence []byte) {
	p.Mesh.Leave()
	p.contacts.Close()
	p.Publisher.Close()
	if p.role.follows() {
		p.follower.Leave()
	}
	return p.resync.OwnState()
}
