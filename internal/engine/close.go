package engine

import "github.com/isotick/isotick/internal/engine/status"

// Close says goodbye and completes the replay. From inside a callback it does so at the end of the Update.
func (e *Engine) Close() {
	e.closing = true
	if !e.updating {
		e.close()
	}
}

func (e *Engine) close() {
	if e.closed {
		return
	}
	e.closed = true
	evidence := e.Topology.Leave()
	e.Recording.close(evidence)
	e.Status.Fail(status.ErrClosed)
}
