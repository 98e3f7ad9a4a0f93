package desync

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// MaxFields is the most differences that a report lists.
const MaxFields = 1000

// Unmarked stands for the system of the code before a step's first mark.
const Unmarked = "(unmarked)"

// Report is what a capture shows. Its text comes from the game and from other peers, so escape it for display, as
// String does.
type Report struct {
	Game    string      `json:"game"`
	Version string      `json:"version"`
	Tick    kernel.Tick `json:"tick"` // the first step whose result differs
	// LatestTick is Tick, unless the hashes tell only that the first such step is from Tick to this one.
	LatestTick kernel.Tick `json:"latestTick"`
	Kind       Kind        `json:"kind"`
	// Finding is one sentence on the kind and the suspects.
	Finding string `json:"finding"`

	Fields     []Diff `json:"fields"`
	MoreFields bool   `json:"moreFields"` // more differ than are listed
	// FieldsTick is the step after which the fields are compared. It is Tick unless the capture lacks that tick's states.
	FieldsTick kernel.Tick `json:"fieldsTick"`
	// Inputs are the inputs of Tick that differ, with paths such as "Inputs[1].Buttons", "Present[1]" and "Fresh[1]".
	Inputs []Diff `json:"inputs"`
	// ConstWrites are the first writes to const data that a re-run here made, and that each peer found.
	ConstWrites []ConstWrite `json:"constWrites,omitempty"`

	// Systems are the marks under which those fields were written. The code before the first mark is [Unmarked].
	Systems []string `json:"systems"`
	// Reproduced says that re-runs gave both results, and came apart in Systems[0]. When false, Systems are only candidates.
	Reproduced bool      `json:"reproduced"`
	Suspects   []peer.ID `json:"suspects"`

	Peers []Peer   `json:"peers"` // in order of ID
	Lacks []string `json:"lacks"` // what the capture lacks, a sentence each
	Notes []string `json:"notes"` // what else bears on the finding, a sentence each
}

// Diff is one place where the peers differ.
type Diff struct {
	Path    string   `json:"path"`              // such as "Units[12].Pos.X"; empty for the whole state
	Values  []Value  `json:"values"`            // in order of ID, for each peer whose state is known
	Systems []string `json:"systems,omitempty"` // the marks under which a re-run changes it
}

// Value is what one peer holds, in words. Fixed point is in decimals.
type Value struct {
	Peer peer.ID `json:"peer"`
	Text string  `json:"text"`
}

// ConstWrite is one place where const data was changed after Init had attached it.
type ConstWrite struct {
	Peer   peer.ID `json:"peer"` // peer.None for a re-run here
	Path   string  `json:"path"` // such as "Moves[3].Damage"; empty if the data was too large for the peer to tell
	Was    string  `json:"was"`
	Now    string  `json:"now"`
	System string  `json:"system,omitempty"` // the mark under which a re-run here wrote it
}

// Peer is one side of a capture.
type Peer struct {
	ID       peer.ID `json:"id"`
	Go       string  `json:"go"`       // "go1.26.8"; these three are empty for a replay
	Platform string  `json:"platform"` // "linux/amd64 GOAMD64=v1"
	Program  string  `json:"program"`  // its main package, version and commit
	Hash     string  `json:"hash"`     // after the tick, in hex; empty if it is lacking
}

// Kind is the kind of fault. It marshals as its name.
type Kind uint8

// The kinds. Each but Unknown is given only on evidence.
const (
	// Unknown means that the evidence fits none of the others.
	Unknown Kind = iota
	// InputsDiffered means that the peers did not run the tick with the same inputs. There are no suspects, since a
	// capture cannot show whether the sender, a relay or the receiver changed an input.
	InputsDiffered
	// NotRepeatable means that the same snapshot and inputs give different results on one machine.
	NotRepeatable
	// OutsideSnapshot means that the result depends on something else, such as a scratch field, a cache, memory that
	// two fields share, a write between ticks, a write to const data or a stale write to a kernel.Paged.
	OutsideSnapshot
	// PeerDiffers means that a re-run is repeatable, and matches some peers and not the suspects.
	PeerDiffers
)

var kindNames = []string{"unknown", "inputs differed", "not repeatable", "outside the snapshot", "peer differs"}

// String returns the kind's name, such as "not repeatable".
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 {
		return fmt.Errorf("desync: %q is not a kind of fault; the kinds are %q", text, kindNames)
	}
	*k = Kind(i)
	return nil
}
