// Command player plays one match through a lobby, and prints what the tests check. It is the same program natively and in a browser.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

var (
	server    = flag.String("lobby", "", "the lobby's address")
	netcode   = flag.String("netcode", "rollback", "rollback, lockstep, hosted or replica")
	seats     = flag.Int("seats", 2, "seats in the room")
	ticks     = flag.Int("ticks", 120, "length of the match")
	spectate  = flag.Bool("spectate", false, "watch")
	relayOnly = flag.Bool("relay-only", false, "use no direct path")
	dedicated = flag.Bool("dedicated", false, "have a worker serve the match")
	workOn    = flag.String("work-on", "", "be a worker on this IP address")
)

// patience outlasts a reload on a busy machine.
const patience = 20 * time.Second

type config = session.Config[state, input]

func main() {
	flag.Parse()
	run := join
	if *workOn != "" {
		run = work
	}
	if err := run(newGame(*ticks)); err != nil {
		say("error", err)
		os.Exit(1)
	}
	say("closed", true)
}

func say[T any](label string, value T) { fmt.Printf("%s: %v;\n", label, value) }

func work(game kernel.Game[state, input]) error {
	return lobby.Worker{
		Server: *server, Secret: os.Getenv("ISOTICK_WORKER_SECRET"), Bind: *workOn,
		Games:        []lobby.Game{{Name: game.Name, Version: game.Version, Netcode: lobby.Netcode(*netcode)}},
		OnRegistered: func(registered bool) { say("registered", registered) },
		Serve: func(_ context.Context, m *lobby.Match) (lobby.Result, error) {
			return lobby.Result{}, play(game, m.Connection, time.Now())
		},
	}.Run(context.Background())
}

func join(game kernel.Game[state, input]) error {
	var filled time.Time
	c, err := lobby.Join(context.Background(), lobby.Config{
		Server: *server, Room: "A", Game: game.Name, Version: game.Version,
		Netcode: lobby.Netcode(*netcode), Seats: *seats, Dedicated: *dedicated, Spectate: *spectate, RelayOnly: *relayOnly,
		OnProgress: func(p lobby.Progress) {
			say(p.Stage.String(), p.Have)
			if p.Stage >= lobby.Counting && filled.IsZero() {
				filled = time.Now()
			}
		},
	})
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	say("late", c.Late)
	return play(game, c, filled)
}

func play(game kernel.Game[state, input], c *lobby.Connection, filled time.Time) error {
	conf := config{Input: press, Timeout: patience}
	lobby.Configure(&conf, c)
	if *netcode == "replica" && !c.Serves() {
		return playReplica(game, conf, c, filled)
	}
	var recording bytes.Buffer
	conf.Record = &recording
	match, err := begin(game, conf, c)
	if err != nil {
		return err
	}
	if err := run(match, c, filled); err != nil {
		return err
	}
	// Verify plays the recorded inputs forwards with no network, so the hash below is the right one and not only the agreed one.
	replay, err := replays.Open(bytes.NewReader(recording.Bytes()), int64(recording.Len()))
	if err != nil {
		return err
	}
	if err := replays.Verify(game, replay); err != nil {
		return err
	}
	say("stalled", match.Stats().StallTime)
	for seat, w := range match.State().Walkers {
		say(fmt.Sprint("steps of seat ", seat), w.Steps)
		say(fmt.Sprint("seen by seat ", seat), match.State().seenBy(kernel.Seat(seat)))
	}
	say("hash", match.Hash())
	return nil
}

func begin(game kernel.Game[state, input], conf config, c *lobby.Connection) (*session.Session[state, input], error) {
	switch {
	case *netcode == "rollback":
		return rollback.New(game, conf, rollback.Options{Delay: 2})
	case *netcode == "lockstep":
		return lockstep.New(game, conf, lockstep.Options{})
	case *netcode == "replica":
		return replica.Serve(game, rules, conf, replica.ServerOptions{Seed: 1})
	case c.Serves():
		return hosted.Serve(game, conf, hosted.ServerOptions{})
	}
	return hosted.Join(game, conf, hosted.Options{Server: c.Server})
}

func playReplica(game kernel.Game[state, input], conf config, c *lobby.Connection, filled time.Time) error {
	client, err := replica.Join(game, rules, conf, replica.Options{Server: c.Server})
	if err != nil {
		return err
	}
	if err := run(client, c, filled); err != nil {
		return err
	}
	say("seat", client.LocalSeats()[0])
	say("state", client.State().Walkers)
	return nil
}

// match is what a session and a replica's client have in common.
type match interface {
	Update(now time.Time) error
	Started() bool
	Done() bool
	Tick() kernel.Tick
	Notices() []session.Notice
	Close() error
}

// run is a game's loop. It closes the match.
func run(m match, c *lobby.Connection, filled time.Time) error {
	frames := time.NewTicker(time.Second / 120)
	defer frames.Stop()
	var playing, underWay bool
	frameCount := 0
	for !m.Done() {
		<-frames.C
		frameCount++
		if err := m.Update(time.Now()); err != nil {
			return err
		}
		for _, notice := range m.Notices() {
			say("notice", notice)
		}
		if !playing && m.Started() {
			playing = true
			say("playing after", time.Since(filled))
		}
		if !underWay && m.Tick() >= 60 {
			underWay = true
			say("path", c.Path(counterpart(c)))
		}
	}
	say("frames", frameCount)
	return m.Close()
}

// counterpart returns the server, or else the first other player.
func counterpart(c *lobby.Connection) peer.ID {
	for _, id := range append([]peer.ID{c.Server}, c.Owners...) {
		if id != peer.None && id != c.Transport.Self() {
			return id
		}
	}
	return peer.None
}
