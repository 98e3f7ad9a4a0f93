package engine

import (
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Topology is the shape of the network, as one peer sees it. It says who sends inputs to whom, who decides that a tick is
// final, whose hash counts, what to pace against, and who changes the membership.
type Topology interface {
	Phases
	Ticks
	Controls
	Reports
}

// Phases are a topology's parts of an Update, in order. Chores are work that is due about ten times a second.
type Phases interface {
	// PassTime lets the frame go by on the clock and on the links.
	PassTime()
	// Receive handles one message from the transport, and reports whether it was valid.
	Receive(m *peer.Message) bool
	// Tend shakes hands, and checks the links and the deadlines.
	Tend(chores bool)
	// Simulate has the engine roll back, confirm and advance.
	Simulate(chores bool)
	// Send sends what is due.
	Send(chores bool)
	// Trim frees what is no longer needed. It is a chore.
	Trim()
}

// Ticks is what the engine asks while it runs ticks.
type Ticks interface {
	// BeginTick supplies the inputs of the next live tick, or reports false if that tick must wait.
	BeginTick() bool
	// Known returns the first tick whose true inputs are not all here.
	Known() int64
	// Decide is given a chance to settle the inputs of that tick, when it is the next to confirm. It reports whether Known
	// may have changed.
	Decide(tick int64) bool
	// Obey is told of each tick once, when it is confirmed and before the game or the replay sees it. It reports whether Known
	// may have changed.
	Obey(tick int64, hasOrders bool) bool
	// Verified returns the first tick that someone whose hash counts has yet to agree with.
	Verified() int64
	// Flush says that the match has ended or is paused, so that the game may stop calling Update.
	Flush()
	// Unpaused restarts the timers that a pause has held.
	Unpaused()
}

// Controls are what the game can ask for. Package session documents them.
type Controls interface {
	Post(to peer.ID, data []byte) error
	Remove(id peer.ID) error
	Pause()
	Unpause()
	SetSpeed(thousandths int) error
	// Leave says goodbye. It returns the state after the first bad tick of a desync whose capture is cut short, or nil.
	Leave() (evidence []byte)
}

// Reports are what the game can ask about. Package session documents them.
type Reports interface {
	Done() bool
	Progress() status.Progress
	Waiting() []status.Wait
	LocalSeats() seats.Set
	Spectators() []peer.ID
	Delay() int
	Alpha() float64
	Links() []Link
}

// Link is a link to another peer, and what has been measured on it.
type Link struct {
	Link                 *link.Link
	Setbacks             status.Setbacks
	Via                  peer.ID // the player that relays for it, or None
	Interrupted, Dropped bool

	Delay      int
	DelayKnown bool
	Ahead      float64
	AheadKnown bool

	// Margin is how many ticks early a client's inputs reach the server. Of Inputs, Replaced were not in time.
	Margin           float64
	MarginKnown      bool
	Inputs, Replaced int64
	// Allowance is the share of the cap that a replica is sent.
	Allowance      float64
	AllowanceKnown bool
}
