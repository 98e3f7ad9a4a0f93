package server

import (
	"sync"
	"time"
)

// warnEvery is how often the log repeats one warning.
const warnEvery = time.Minute

// warnings collects what an operator should know and a client can cause at will. The sweep logs each message at most
// once in warnEvery, with a count. So a flood cannot fill the log, and a log that blocks holds up no packet.
type warnings struct {
	mu        sync.Mutex
	byMessage map[string]*warning
}

type warning struct {
	message  string
	details  []any // of the latest occurrence, as slog takes them
	times    int   // since it was last logged
	loggedAt time.Time
}

// add counts an occurrence. The message must hold nothing that comes from a client.
func (w *warnings) add(message string, details ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.byMessage[message]
	if entry == nil {
		entry = &warning{message: message}
		w.byMessage[message] = entry
	}
	entry.details = details
	entry.times++
}

// takeDue returns the warnings that are to be logged now.
func (w *warnings) takeDue(now time.Time) []warning {
	w.mu.Lock()
	defer w.mu.Unlock()
	var due []warning
	for _, entry := range w.byMessage {
		if entry.times > 0 && now.Sub(entry.loggedAt) >= warnEvery {
			due = append(due, *entry)
			entry.times = 0
			entry.loggedAt = now
		}
	}
	return due
}

func (s *Server) logWarnings() {
	for _, w := range s.warnings.takeDue(time.Now()) {
		s.serving.Go(func() { s.log.With(w.details...).Warn(w.message, "times", w.times) })
	}
}
