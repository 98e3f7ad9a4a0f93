// Package visit keeps a player in a room, from the entry through each match and rematch, without ever blocking a frame. Every call into
// package lobby that may wait runs on a goroutine of the visit, and the screen polls for what has come of it.
package visit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/isotick/isotick/peer/lobby"
)

// Visit is one stay in a room. It is safe for concurrent use.
type Visit struct {
	cancel   context.CancelFunc
	running  sync.WaitGroup
	requests chan Request
	rematch  chan struct{}

	mu        sync.Mutex
	progress  lobby.Progress
	room      *lobby.Room
	match     *lobby.Connection
	returning bool
	earlier   []lobby.Line // the chat from before the last rematch
	failure   error        // of a request, or of the search for a dedicated server
	err       error
}

// Status is all that a screen needs for one frame.
type Status struct {
	// State is zero unless Entered. Its chat goes back past rematches.
	lobby.State
	Entered  bool
	Progress lobby.Progress
	// Match is set from when a match can be played until [Visit.Rematch].
	Match *lobby.Connection
	// Returning is true from [Visit.Rematch] until the member waits in the room again.
	Returning bool
	// Ended is why the visit is over, or nil.
	Ended error
}

// Enter begins a visit, and returns at once. The caller must close it.
func Enter(config lobby.Config) *Visit {
	ctx, cancel := context.WithCancel(context.Background())
	v := &Visit{cancel: cancel, requests: make(chan Request, mostRequests), rematch: make(chan struct{}, 1)}
	config.OnProgress = func(p lobby.Progress) { v.change(func() { v.progress = p }) }
	v.running.Go(func() { v.sendRequests(ctx) })
	v.running.Go(func() {
		err := v.run(ctx, config)
		v.change(func() { v.err = err })
	})
	return v
}

// Status returns how the visit stands now.
func (v *Visit) Status() Status {
	v.mu.Lock()
	defer v.mu.Unlock()
	s := Status{Entered: v.room != nil, Progress: v.progress, Match: v.match, Returning: v.returning, Ended: v.err}
	if !s.Entered {
		return s
	}
	s.State = v.room.State()
	s.Chat = slices.Concat(v.earlier, s.Chat)
	// Nothing waits on the room during a match, so only its state tells of a kick.
	if s.Ended == nil && errors.Is(s.Err, lobby.ErrKicked) {
		s.Ended = s.Err
	}
	if s.Err == nil {
		s.Err = v.failure
	}
	return s
}

// Rematch leaves the match, and asks for the next. Close the session first. Without a match it does nothing.
func (v *Visit) Rematch() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.match != nil {
		v.match = nil
		v.returning = true
		v.rematch <- struct{}{}
	}
}

// Close leaves the room, or gives up entering it. It alone may wait, for up to two seconds.
func (v *Visit) Close() error {
	v.cancel()
	v.running.Wait()
	if room := v.current(); room != nil {
		return room.Close()
	}
	return nil
}

// run returns why the visit has ended.
func (v *Visit) run(ctx context.Context, config lobby.Config) error {
	room, match, err := v.firstMatch(ctx, config)
	for err == nil {
		v.change(func() { v.match = match })
		select {
		case <-v.rematch:
		case <-ctx.Done():
			return ctx.Err()
		}
		room, match, err = v.nextMatch(ctx, room)
		if config.Quick != nil && errors.Is(err, lobby.ErrNoRoom) {
			// The room of a quick match closes when a player leaves it.
			return fmt.Errorf("%w; %w", err, lobby.ErrDeclined)
		}
	}
	return err
}

// firstMatch enters the room and waits. If a quick match loses a player before its start, the search begins again.
func (v *Visit) firstMatch(ctx context.Context, config lobby.Config) (*lobby.Room, *lobby.Connection, error) {
	for {
		room, err := lobby.Enter(ctx, config)
		if err != nil {
			return nil, nil, err
		}
		v.change(func() { v.room = room })
		match, err := v.wait(ctx, room)
		if config.Quick == nil || !errors.Is(err, lobby.ErrNoRoom) {
			return room, match, err
		}
		v.change(func() { v.room = nil })
		_ = room.Close() // the server has closed it already
	}
}

func (v *Visit) nextMatch(ctx context.Context, last *lobby.Room) (*lobby.Room, *lobby.Connection, error) {
	const keptLines = 100
	chat := v.Status().Chat
	room, err := last.Rematch(ctx)
	if err != nil {
		return nil, nil, err
	}
	v.change(func() {
		v.room = room
		v.returning = false
		v.earlier = chat[max(len(chat)-keptLines, 0):]
	})
	match, err := v.wait(ctx, room)
	return room, match, err
}

// wait is Room.Wait that stays in the room when no dedicated server is free, so that the players can try again.
func (v *Visit) wait(ctx context.Context, room *lobby.Room) (*lobby.Connection, error) {
	for {
		match, err := room.Wait(ctx)
		started := room.State().Stage >= lobby.Connecting
		if started || !errors.Is(err, lobby.ErrNoWorker) {
			v.change(func() { v.failure = nil })
			return match, err
		}
		// Wait gives the same error until SetReady is called, even if that cannot be sent.
		_ = room.SetReady(ctx, false)
		v.change(func() { v.failure = err })
	}
}

func (v *Visit) current() *lobby.Room {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.room
}

func (v *Visit) change(f func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	f()
}
