package simtest

import (
	"fmt"
	"strings"
	"time"

	"github.com/isotick/isotick/kernel"
)

// Property is something that must hold for every game.
type Property string

// The properties.
const (
	Repeat       Property = "repeated runs agree"
	SecondMatch  Property = "a second match equals the first"
	FreshProcess Property = "a fresh process agrees"
	Rollback     Property = "rollback equals the forward run"
	Restore      Property = "a copy restored from bytes stays equal"
	Scratch      Property = "scratch can be zeroed"
	Const        Property = "const data is not written"
	Sharing      Property = "no two parts of the state share memory"
	OwnMemory    Property = "a value that saves itself owns its memory"
	PlainData    Property = "ExportState and ImportState keep their rules"
	PageWrites   Property = "every write to a Paged is hashed"
	ReadOnly     Property = "only Step writes to the state"
	Network      Property = "peers agree over a bad network"
	NoPanic      Property = "no input causes a panic"
	Invariant    Property = "the invariant holds"
)

var remedies = map[Property]string{
	Repeat: "look for a range over a map, a sort of what came from one, the clock, global random numbers, goroutines, " +
		"or a variable outside the state",
	SecondMatch: "move package variables, closure variables and caches into the state, and read neither the clock nor " +
		"global random numbers",
	FreshProcess: "something outside the state keeps its first value for the life of the process, such as a memo or a " +
		"sync.Once; move it into the state, key it by all that its value depends on, or " +
		"if another test set it up, set it up in this one",
	Rollback: "something outlives a restore; move it into the state, or have ImportState or LoadState replace it",
	Restore: "something is not in the snapshot; look for a cache outside the state, a field that ExportState or AppendState leaves out, " +
		"or a test of capacity or of nil against empty",
	Scratch: `rebuild the scratch field on each tick before it is read, or remove its isotick:"-" tag`,
	Const:   `copy the data before changing it, or remove its isotick:"const" tag`,
	Sharing: "give each its own copy, or store an index",
	OwnMemory: "do not copy this value by assignment, from another, from const data or from a package variable; construct " +
		"each one, and remove by swapping",
	PageWrites: "write only through Edit, and call it again in each callback and after each Mark or Resize; " +
		"to remember an element, keep its index",
	ReadOnly: "read the state without changing it, and draw random numbers from a generator outside it",
	Network:  "look for anything that tells Step which peer runs it, or that two matches in one process share",
	NoPanic:  "any peer can send any value of the input type; reject or correct it in Sanitize or Step",
	NoLeak: "tag the field secret or owner, or keep See and the rules of events from deciding by it; if the game's tags or view " +
		"hide it already, report this as a fault of Isotick's",
	NoCorrection: "Step decides a predicted value by something that the client lacks or has rounded; move that to Decide, " +
		"send it to the seat, or show the entity that it reads as Exact",
}

// Failure is the error for a property that does not hold.
type Failure struct {
	Property Property
	Tick     kernel.Tick // the step that went wrong; 0 for Init
	Seat     kernel.Seat // whose client a ReplicaSuite found at fault; negative for its spectator, or for no client
	Field    string      // the first that differs, such as "Units[12].Pos.X"; empty if the fault is in no field
	System   string      // the last Frame.Mark, or "Init", "Step", "Predict" or "Bot"; several, with commas, are candidates
	Detail   string      // what was seen
	Err      error       // what the invariant returned
	Stack    string      // of a panic

	Match  kernel.Match
	Start  kernel.Tick // the first tick of Inputs; later than 0 if the match began from a snapshot or a replay
	Inputs []string    // the shrunk match, one line for each run of equal ticks
	Seed   uint64      // repeats the run, as ISOTICK_SEED or Suite.Seed
	Replay string      // the path of the shrunk match's replay; empty if it could not be saved

	game    string
	from    string
	saveErr error
	hosting *hosting // set if the fault shows only in this hosted match
	fuzzed  bool
	client  string // Seat in words, if a ReplicaSuite has found the fault at a client
	soak    time.Duration
}

// maxLines is how many lines of inputs an error shows. The replay has them all.
const maxLines = 12

func (f *Failure) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "simtest: %s fails %q at tick %d", f.game, f.Property, f.Tick)
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "\n  %-7s %s", label, strings.ReplaceAll(text, "\n", "\n          "))
		}
	}
	line("seat", f.client)
	line("field", f.Field)
	line("system", f.System)
	line("seen", f.Detail)
	line("remedy", remedies[f.Property])
	line("match", fmt.Sprintf("Seats %d, Seed %d", f.Match.Seats, f.Match.Seed))
	if f.from != "" {
		line("start", fmt.Sprintf("tick %d of %s", f.Start, f.from))
	}
	inputs := f.Inputs
	if extra := len(inputs) - maxLines; extra > 0 {
		inputs = append([]string{fmt.Sprintf("(%d earlier lines)", extra)}, inputs[extra:]...)
	}
	line("inputs", strings.Join(inputs, "\n"))
	line("replay", f.Replay)
	if f.saveErr != nil {
		line("replay", "not saved: "+f.saveErr.Error())
	}
	if f.soak > 0 { // twice as long, for a slower machine
		line("repeat", fmt.Sprintf("with the seed ISOTICK_SEED=%d ISOTICK_SOAK=%v", f.Seed, 2*f.soak))
	} else if !f.fuzzed {
		line("repeat", fmt.Sprintf("with the seed ISOTICK_SEED=%d", f.Seed))
	}
	line("stack", f.Stack)
	return b.String()
}

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }
