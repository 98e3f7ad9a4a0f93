package engine

import (
	"fmt"
	"runtime/debug"
	"time"
)

// Updating reports whether Update is on the stack.
func (e *Engine) Updating() bool { return e.updating }

// Update is one frame, with the guards around it. It must not be called while Updating.
func (e *Engine) Update(now time.Time) {
	e.updating = true
	defer func() {
		e.updating = false
		// Only a panic in the game's rules is recovered. A callback's panic is the caller's own, and goes on up.
		if e.Match.Head.Running {
			e.failPanic(recover())
		}
		if e.closing {
			e.close()
		}
	}()
	e.Status.Clear()
	auditor := e.Config.Auditor
	if auditor != nil && !e.Failed() {
		if err := auditor.Check(); err != nil {
			e.Status.Fail(err)
		}
	}
	if !e.Failed() {
		e.frame(now)
	}
	if auditor != nil && !e.Failed() {
		auditor.Remember()
	}
}

// Exclusively runs a callback outside an Update, under the same guard against calls from inside it.
func (e *Engine) Exclusively(callback func()) {
	e.updating = true
	defer func() {
		e.updating = false
		if e.closing {
			e.close()
		}
	}()
	callback()
}

// Failed reports whether the session has ended with an error.
func (e *Engine) Failed() bool { return e.Status.Err() != nil }

func (e *Engine) failPanic(value any) {
	stack := string(debug.Stack())
	confirmed := e.Match.Confirmed()
	e.Recording.Write(confirmed)
	tick, inputs := e.Match.Game.Fault(confirmed, fmt.Sprint(value))
	e.Status.Fail(&Panic{Tick: tick, Inputs: inputs, Predicted: tick >= e.Topology.Known(), Value: value, Stack: stack})
}

// frame holds the phases of an Update, in order.
func (e *Engine) frame(now time.Time) {
	if e.Port.Nonce == 0 {
		e.Port.InitNonce(now)
	}
	e.Port.Updates++
	e.Pacer.BeginFrame(now)
	e.Topology.PassTime()
	e.receive()
	chores := e.Pacer.ChoresDue()
	e.Topology.Tend(chores)
	if !e.Failed() {
		e.Topology.Simulate(chores)
	}
	if !e.Failed() {
		e.Topology.Send(chores)
	}
	if e.Recording.active {
		e.Match.Game.WorkOnRecording()
	}
	if chores && e.Match.Game != nil {
		e.largeState = e.Match.Game.StateSize() > largeStateBytes
		e.Topology.Trim()
		e.Recording.tend(e.Pacer.Now, e.Status)
	}
}

func (e *Engine) receive() {
	if e.Port.Transport == nil {
		return
	}
	for range e.Config.MaxMessages {
		message, ok := e.Port.Transport.Receive()
		if !ok {
			return
		}
		// Copying the struct whole would stall the processor on the stores that have just returned it.
		e.message.From, e.message.Lane = message.From, message.Lane
		e.message.Data = message.Data
		if valid := e.Topology.Receive(&e.message); !valid {
			e.Status.Rejected++
		}
		if e.Failed() {
			return
		}
	}
}
