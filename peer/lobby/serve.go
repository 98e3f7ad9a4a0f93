package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
)

const (
	// maxOutcome is the most bytes of a [Result.Outcome].
	maxOutcome = 64 << 10
	// desertedAfter is how long a match waits for a player to connect, or to come back.
	desertedAfter = time.Minute
)

// Match is one that a [Worker] has been given. Pass its Connection to [Configure], and then call hosted.Serve or replica.Serve.
type Match struct {
	Connection *Connection
	Game       Game
	// Replay is for Config.Record. What is written to it goes to the lobby's hook with the result.
	Replay io.Writer

	linkedAt time.Time // when a player was last seen to be connected; under the room's lock
	patience time.Duration
}

// Result is what a worker says of a match. The worker adds the room and the players.
type Result struct {
	Ended bool // the game has ended the match
	Ticks kernel.Tick
	Hash  uint64
	// Outcome is in the game's own words, and has up to 64 KiB.
	Outcome string
}

// Deserted reports whether every player has closed the room or asked for a rematch, or none has been connected for a minute. Call
// it at least once a second.
func (m *Match) Deserted() bool {
	r := m.Connection.Room
	r.mu.Lock()
	defer r.mu.Unlock()
	if why, refused := errors.AsType[*refusal](r.ended); refused && why.Code == protocol.Abandoned {
		return true
	}
	expected := false
	for i := range r.room.Members {
		if p := &r.room.Members[i]; p.Plays() && p.Match != 0 && !p.Left {
			expected = true
			if status, _ := m.Connection.Status(p.Peer); status.State == quicnet.Up {
				m.linkedAt = time.Now()
				break
			}
		}
	}
	return !expected || time.Since(m.linkedAt) >= m.patience
}

// serving is what makes a member the dedicated server of its room.
type serving struct {
	answer   protocol.Serve
	socket   net.PacketConn
	loopback bool // only this machine reaches the socket
}

// serve does one job, from joining its room to spooling its result.
func (w *working) serve(job *protocol.Job) {
	c, err := w.enterAsServer(job)
	if err != nil {
		w.Logger.Warn("a match was not taken", "game", job.Game.Name, "error", err)
		return
	}
	defer func() { _ = c.Close() }() // The match has its result by then.
	log := w.Logger.With("match", c.MatchID)
	report := protocol.Result{MatchID: c.MatchID, Room: job.Room, Game: job.Game.Name, Version: job.Game.Version, Players: playersOf(c)}
	entry, err := w.spool.begin(report)
	if err != nil {
		log.Error("a match cannot be served", "error", err)
		c.abort(err)
		return
	}
	log.Info("serving a match", "game", job.Game.Name, "seats", job.Seats)
	game := Game{Name: job.Game.Name, Version: job.Game.Version, Netcode: Netcode(job.Game.Netcode)}
	result, err := w.play(&Match{Connection: c, Game: game, Replay: entry.replay, linkedAt: time.Now(), patience: cmp.Or(w.patience, desertedAfter)})
	if len(result.Outcome) > maxOutcome {
		err = errors.Join(err, fmt.Errorf("the outcome has %d bytes, and the limit is %d", len(result.Outcome), maxOutcome))
		result.Outcome = ""
	}
	report.Ended, report.Ticks, report.Outcome = result.Ended, int64(result.Ticks), result.Outcome
	report.Hash = fmt.Sprintf("%016x", result.Hash)
	report.Players = playersOf(c)
	if err != nil {
		log.Error("the match has failed", "error", err)
		report.Failure = protocol.Displayable(err.Error(), maxOutcome)
		c.abort(err)
	} else {
		log.Info("the match is over", "ended", result.Ended, "ticks", result.Ticks)
	}
	if err := w.spool.finish(entry, report); err != nil {
		log.Error("the result could not be kept", "error", err)
	}
}

// play keeps one match's panic from ending the others.
func (w *working) play(m *Match) (result Result, err error) {
	defer func() {
		if v := recover(); v != nil {
			w.Logger.Error("a match has panicked", "match", m.Connection.MatchID, "stack", string(debug.Stack()))
			err = fmt.Errorf("it panicked: %v", v)
		}
	}()
	return w.Serve(w.playing, m)
}

func (w *working) enterAsServer(job *protocol.Job) (*Connection, error) {
	config := w.config
	config.Room, config.Game, config.Version = job.Room, job.Game.Name, job.Game.Version
	config.Identity = quicnet.NewIdentity()
	socket, err := w.listen()
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(socket.LocalAddr().String()) // It is a UDP address.
	address := net.JoinHostPort(cmp.Or(w.PublicAddress, w.Bind), port)
	config.serving = &serving{answer: protocol.Serve{Round: job.Round, Address: address}, socket: socket, loopback: net.ParseIP(w.Bind).IsLoopback()}
	ctx, cancel := context.WithTimeout(w.playing, config.Timeout)
	defer cancel()
	c, err := Join(ctx, config)
	if err != nil {
		_ = socket.Close() // err is the failure to report
	}
	return c, err
}

// listen opens a match's socket, on any port of the range that is free.
func (w *working) listen() (socket net.PacketConn, err error) {
	size := int(w.MaxPort-w.MinPort) + 1
	first := rand.IntN(size)
	for i := range size {
		port := strconv.Itoa(int(w.MinPort) + (first+i)%size)
		socket, err = net.ListenPacket("udp", net.JoinHostPort(w.Bind, port))
		if err == nil {
			break
		}
	}
	return socket, err
}

// abort tells the members why their server gives up, and waits until the lobby has passed that on.
func (c *Connection) abort(cause error) {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
	defer cancel()
	r, reason := c.Room, protocol.Displayable(cause.Error(), protocol.MaxChat)
	if r.send(ctx, protocol.Request{Abort: &reason}) == nil {
		_ = r.await(ctx, false, func() bool { return r.noWorker != nil }) // The members time out otherwise.
	}
}

func playersOf(c *Connection) (players []protocol.Player) {
	for _, m := range c.Room.links.players() {
		players = append(players, protocol.Player{
			Peer: m.Peer, Key: m.Fingerprint, Name: m.Name, Account: m.Account.ID, Rating: m.Account.Rating, Seats: m.Seats,
		})
	}
	return players
}
