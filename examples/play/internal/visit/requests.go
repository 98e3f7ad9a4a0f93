package visit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/isotick/isotick/peer/lobby"
)

// mostRequests is more than a player makes while the connection works.
const mostRequests = 64

var errBusy = errors.New("visit: a request was dropped, because too many wait to be sent")

// A Request calls the room. It may have to wait for the connection, and so does not run in a frame.
type Request func(ctx context.Context, room *lobby.Room) error

// Call returns the request that calls a method of the room, as in Call((*lobby.Room).Say, "Hello").
func Call[T any](method func(*lobby.Room, context.Context, T) error, argument T) Request {
	return func(ctx context.Context, room *lobby.Room) error { return method(room, ctx, argument) }
}

// Spaced returns one request that sends many. It takes its time, because a server cuts off a member who sends too many in a second.
func Spaced(requests []Request) Request {
	const spacing = 25 * time.Millisecond
	return func(ctx context.Context, room *lobby.Room) error {
		for i, request := range requests {
			if i > 0 {
				time.Sleep(spacing)
			}
			if err := cmp.Or(ctx.Err(), request(ctx, room)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Ask sends a request after those before it, and returns at once. If it fails, Status.Err says so until the next is asked.
func (v *Visit) Ask(request Request) {
	v.mu.Lock()
	defer v.mu.Unlock()
	select {
	case v.requests <- request:
		v.failure = nil
	default:
		v.failure = errBusy
	}
}

func (v *Visit) sendRequests(ctx context.Context) {
	for {
		select {
		case request := <-v.requests:
			v.send(ctx, request)
		case <-ctx.Done():
			return
		}
	}
}

func (v *Visit) send(ctx context.Context, request Request) {
	room := v.current()
	if room == nil {
		return
	}
	if err := request(ctx, room); err != nil {
		v.change(func() { v.failure = err })
	}
}
