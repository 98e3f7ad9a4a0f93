package lobby

import "fmt"

// Stage is a step on the way to a match.
type Stage uint8

// The stages, in order.
const (
	Dialing    Stage = iota // reaching the server
	Searching               // in the queue for a quick match
	Waiting                 // in the room, until it is full and everyone is ready
	Counting                // the countdown runs
	Connecting              // finding paths to the peers
	Connected
)

var stageNames = [...]string{"dialing", "searching", "waiting", "counting down", "connecting", "connected"}

// String returns the stage in lower case.
func (s Stage) String() string {
	if int(s) >= len(stageNames) {
		return "unknown"
	}
	return stageNames[s]
}

// Progress is how far a member has come.
type Progress struct {
	Stage Stage
	Room  string // the code, once it is known
	// Have of Need players are in the room or, from Connecting on, peers are linked.
	Have, Need int
}

// String describes the progress, as in "waiting in room K7QD, 1 of 2".
func (p Progress) String() string {
	if p.Room == "" || p.Stage == Dialing {
		return p.Stage.String()
	}
	return fmt.Sprintf("%v in room %s, %d of %d", p.Stage, p.Room, p.Have, p.Need)
}
