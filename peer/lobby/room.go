package lobby

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// Room is a member's place in a room. It is safe for concurrent use.
type Room struct {
	config     Config
	staysReady bool            // set by Join, whose caller cannot be asked about new options
	entry      uint64          // as in a join
	durable    bool            // the server's rooms outlive it
	life       context.Context // ends when the room is closed
	cancel     context.CancelFunc
	done       chan struct{} // closed when follow has returned
	close      func() error
	release    func() // ends what occupy began
	reported   atomic.Pointer[Progress]

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced on each change to what follows
	socket   *socket       // nil while the server is out of reach
	welcome  protocol.Welcome
	room     protocol.Room
	startsAt time.Time
	chat     []Line

	started   bool
	start     protocol.Start
	links     *links // from the start on, or with Config.MeasurePing from the first credentials
	connected bool

	ice           protocol.ICE
	iceGeneration uint32 // the one that they were given to
	iceAt         time.Time
	iceAsked      time.Time

	lastErr  error
	noWorker error // why the room has no dedicated server, until the member is ready again
	ended    error // why the server will not be heard again
	leaving  bool  // another Room is about to take this one's place
	closed   bool
}

// Join enters a room, says that it is ready, and waits until the match has started and its links are up. As with a dial,
// ctx ends the joining and frees all that it holds, but has no effect once Join has returned. It stays ready when the owner
// changes the options or the seats.
func Join(ctx context.Context, config Config) (*Connection, error) {
	room, err := enter(ctx, config, true)
	if err != nil {
		return nil, err
	}
	return room.waitOrClose(ctx)
}

func (r *Room) waitOrClose(ctx context.Context) (*Connection, error) {
	connection, err := r.Wait(ctx)
	if err != nil {
		_ = r.Close()
	}
	return connection, err
}

// Enter returns once the member is in a room, which in a quick match may take long. A player is not ready until
// [Room.SetReady]. The caller must close the room.
func Enter(ctx context.Context, config Config) (*Room, error) { return enter(ctx, config, false) }

func enter(ctx context.Context, config Config, ready bool) (*Room, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	r := &Room{config: config, staysReady: ready, entry: rand.Uint64(), done: make(chan struct{}), changed: make(chan struct{})}
	r.release = occupy(config)
	socket, err := r.knock(ctx)
	if err != nil {
		r.release()
		return nil, err
	}
	r.life, r.cancel = context.WithCancel(context.Background())
	r.durable = socket.durable
	r.close = sync.OnceValue(r.shutDown)
	go r.follow(r.life, socket)
	if err := r.await(ctx, true, func() bool { return r.room.Code != "" }); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// knock makes the first connection, and sends the join.
func (r *Room) knock(ctx context.Context) (*socket, error) {
	join, err := r.nextJoin(ctx)
	if err != nil {
		return nil, err
	}
	r.report(Progress{Stage: Dialing})
	socket, err := dial(ctx, r.config)
	if err != nil {
		return nil, err
	}
	return socket, socket.join(identity.Key(r.config.Identity), join)
}

// nextJoin returns the join that leads into the room, or back to this member's place in it. It is made before the dial, since the
// server takes the time from its challenge to the join for the round trip.
func (r *Room) nextJoin(ctx context.Context) (protocol.Join, error) {
	join := r.config.join(r.staysReady)
	join.Entry = r.entry
	switch {
	case r.welcome.Room != "":
		join.Room, join.Quick, join.Serve = r.welcome.Room, nil, nil
		join.Existing, join.Return, join.Match = true, true, r.start.MatchID
	case r.config.Ticket != nil:
		var err error
		if join.Ticket, err = r.config.Ticket(ctx); err != nil {
			return join, fmt.Errorf("lobby: Config.Ticket: %w", err)
		}
	}
	if err := (protocol.Request{Join: &join}).Check(); err != nil {
		return join, err
	}
	return join, nil
}

// await returns once done, which is called under the lock, is true.
func (r *Room) await(ctx context.Context, report bool, done func() bool) error {
	for {
		r.mu.Lock()
		ok := done()
		progress := r.progress()
		ended, closed := r.ended, r.closed
		changed := r.changed
		r.mu.Unlock()
		if report && progress.Stage < Connecting {
			r.report(progress)
		}
		switch {
		case closed:
			return ErrClosed
		case ok:
			return nil
		case ended != nil:
			return ended
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return stopped(ctx, progress)
		}
	}
}

// change runs f under the lock, and wakes those who wait.
func (r *Room) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
	close(r.changed)
	r.changed = make(chan struct{})
}

// self returns this member as the room lists it, or nil.
func (r *Room) self() *protocol.Member { return r.room.Member(r.welcome.Self) }

func (r *Room) send(ctx context.Context, request protocol.Request) error {
	r.mu.Lock()
	socket, lastErr := r.socket, r.lastErr
	closed := r.closed
	stale := request.Signal != nil && request.Signal.FromGeneration != r.welcome.Generation
	r.mu.Unlock()
	switch {
	case closed:
		return ErrClosed
	case socket == nil:
		return lastErr
	case stale: // The server would stamp this old signal with the member's new generation.
		return nil
	}
	return socket.send(ctx, request)
}

// Close leaves the room and ends its links, within 2 s, most of which is a wait for the server and for reliable messages.
// In a running match the seat stays bound to the identity. After the match it declines a rematch.
func (r *Room) Close() error { return r.close() }

func (r *Room) shutDown() error {
	defer r.release()
	var s *socket
	var opened *links
	r.change(func() {
		r.closed = true
		s = r.socket
		opened = r.links
	})
	if opened != nil && opened.mesh.UsesTunnel() {
		defer r.leave(s) // The last messages need the connection to the server.
		return opened.endpoint.Close()
	}
	if opened != nil {
		// The wait for the server and that for reliable messages run side by side.
		var leaving sync.WaitGroup
		defer leaving.Wait()
		leaving.Go(func() { r.leave(s) })
		return opened.endpoint.Close()
	}
	r.leave(s)
	if r.links == nil { // The match may have started meanwhile.
		return nil
	}
	return r.links.endpoint.Close()
}

// leave says goodbye on the socket, if there is one, and waits until the server is no longer followed.
func (r *Room) leave(s *socket) {
	if s != nil {
		timeout := time.AfterFunc(goodbyeWait, r.cancel) // Canceling drops the connection.
		defer timeout.Stop()
		s.goodbye()
	}
	r.cancel()
	<-r.done
}
