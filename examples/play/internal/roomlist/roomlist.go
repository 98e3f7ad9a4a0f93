// Package roomlist keeps a list of public rooms fresh without blocking a frame.
package roomlist

import (
	"context"
	"time"

	"github.com/isotick/isotick/peer/lobby"
)

// Each request is a connection, and a server takes only so many a minute from one address.
const (
	// Interval is the time from an answer to the next request.
	Interval = 3 * time.Second
	// Settle is how long a query must stay the same before it is sent, so that typing does not send one for each letter.
	Settle = 400 * time.Millisecond
)

// Query says which rooms are wanted, and from where.
type Query struct {
	Server, Game, Version string

	Title                     string
	Vacant, Unlocked, Waiting bool
	// After is the last code of the page before, or "" for the first page.
	After string
}

// Answer is a page of rooms, or why there is none.
type Answer struct {
	Rooms []lobby.Summary
	More  bool
	Err   error
}

// List is the latest answer to a query. The zero value is ready to use.
type List struct {
	Answer
	// Answered is false from a change of the query until its first answer.
	Answered bool

	query   Query
	due     time.Time
	pending chan Answer // nil unless a request is under way
	cancel  context.CancelFunc
}

// Update is called for each frame. It takes the answer that has come, or sends the request that is due.
func (l *List) Update(now time.Time, q Query) {
	if q != l.query {
		l.Stop()
		*l = List{query: q, due: now.Add(Settle)}
	}
	select {
	case l.Answer = <-l.pending:
		l.Stop()
		l.Answered = true
		l.due = now.Add(Interval)
	default:
		if l.pending == nil && !now.Before(l.due) {
			l.send(q)
		}
	}
}

// Stop gives up the request that is under way. The next Update sends another.
func (l *List) Stop() {
	if l.pending != nil {
		l.cancel()
		l.pending = nil
	}
}

func (l *List) send(q Query) {
	config := lobby.Config{Server: q.Server, Game: q.Game, Version: q.Version}
	filter := lobby.Filter{Title: q.Title, Unlocked: q.Unlocked, Waiting: q.Waiting, After: q.After}
	if q.Vacant {
		filter.Vacancies = 1
	}
	ctx, cancel := context.WithCancel(context.Background())
	answer := make(chan Answer, 1)
	l.pending, l.cancel = answer, cancel
	go func() {
		rooms, more, err := lobby.List(ctx, config, filter)
		answer <- Answer{rooms, more, err}
	}()
}
