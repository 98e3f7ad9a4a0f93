package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

// logEvery is the least time between two lines about what strangers can cause at will.
const logEvery = time.Second

// hostLog writes what happens to a host. Text that may come from a stranger goes through oneLine.
type hostLog struct {
	*slog.Logger

	// What has been logged so far.
	strangersAt time.Time
	wrongTokens int64
	overloaded  bool
}

// notice logs a notice with the key of its peer, unless that is zero.
func (l *hostLog) notice(n session.Notice, key quicnet.Fingerprint) {
	level := slog.LevelInfo
	switch n.Kind {
	case session.RecordFailed:
		level = slog.LevelError
	case session.Desynced, session.Repaired, session.ServerChanged:
		level = slog.LevelWarn
	case session.LinkInterrupted, session.LinkResumed, session.OverBudget, session.Paused, session.Unpaused:
		level = slog.LevelDebug
	}
	var attributes []slog.Attr
	if key != (quicnet.Fingerprint{}) {
		attributes = append(attributes, slog.String("key", key.String()))
	}
	l.LogAttrs(context.Background(), level, oneLine(n.String()), attributes...)
}

// overload logs the beginning and the end of an overload.
func (l *hostLog) overload(r *reading) {
	switch {
	case r.Overloaded && !l.overloaded:
		l.Warn("the server cannot keep its tick rate", "tickRate", r.TickRate.Value)
	case !r.Overloaded && l.overloaded:
		l.Info("the server keeps its tick rate again", "lostTicks", r.LostTicks)
	}
	l.overloaded = r.Overloaded
}

// changes logs what a reading shows for the first time.
func (l *hostLog) changes(r *reading, endpoint *quicnet.Endpoint) {
	l.overload(r)
	if r.at.Sub(l.strangersAt) < logEvery {
		return
	}
	if count := r.wrongTokens - l.wrongTokens; count > 0 {
		l.Info("refused requests with a wrong token", "count", count)
	}
	// A standby refuses every client for a moment, until it has the roster.
	level := slog.LevelInfo
	if r.phase == hostFollowing || r.phase == hostConnecting {
		level = slog.LevelDebug
	}
	for _, refusal := range endpoint.Refusals() {
		if refusal.Time.After(l.strangersAt) && !refusal.Time.After(r.at) {
			l.Log(context.Background(), level, "refused a caller", "why", oneLine(refusal.Err.Error()))
		}
	}
	l.strangersAt, l.wrongTokens = r.at, r.wrongTokens
}

// withInputsQuoted keeps a panic from forging lines of the log. Its inputs are strangers' text, and its value may be.
func withInputsQuoted(err error) error {
	panicked, isPanic := errors.AsType[*session.PanicError](err)
	if !isPanic {
		return err
	}
	quoted := *panicked
	quoted.Inputs, quoted.Value = oneLine(panicked.Inputs), oneLine(fmt.Sprint(panicked.Value))
	return &quoted
}
