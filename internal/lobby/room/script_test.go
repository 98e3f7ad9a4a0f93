package room_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

const (
	matchID     = 77
	seed        = 99
	noCountdown = -1
)

// script plays one room. Each step names a member, does one thing, and returns what came of it as lines of text.
// In a state, "*" marks the owner and "+" a member who is ready.
type script struct {
	t        *testing.T
	room     *room.Room
	now      time.Time
	names    map[peer.ID]string
	welcomes map[string]protocol.Welcome // the latest, by name
	accounts map[string]protocol.Account // what the server's hook says, by name
	seen     protocol.Room               // as a member knows it from the updates alone
	events   []room.Event                // of the latest step
}

// open makes room A for duel 1.3. By default it has two seats, one place for a spectator and a countdown of 3 s.
func open(t *testing.T, c room.Config) *script {
	c.Code = "A"
	c.Game, c.Version = "duel", "1.3"
	c.MatchID, c.Seed, c.Secret = matchID, seed, "salt"
	c.Seats = cmp.Or(c.Seats, 2)
	c.MaxSpectators = cmp.Or(c.MaxSpectators, 1)
	c.Countdown = cmp.Or(c.Countdown, 3*time.Second)
	c.Idle, c.Deserted = time.Minute, 10*time.Second
	now := time.Unix(0, 0)
	return &script{t: t, room: room.New(c, now), now: now, names: map[peer.ID]string{}, welcomes: map[string]protocol.Welcome{}}
}

// running returns a room in which ann and bob play.
func running(t *testing.T) *script {
	s := open(t, room.Config{Countdown: noCountdown})
	s.join("ann", ready)
	s.join("bob", ready)
	return s
}

var (
	unready   = protocol.Join{}
	ready     = protocol.Join{Ready: true}
	spectator = protocol.Join{Spectator: true}
)

func keyOf(name string) (key identity.Fingerprint) {
	copy(key[:], name)
	return key
}

func (s *script) join(name string, join protocol.Join) outcome {
	join.Name = name
	join.Level = cmp.Or(join.Level, protocol.Level)
	join.Game = cmp.Or(join.Game, "duel")
	join.Version = cmp.Or(join.Version, "1.3")
	events, err := s.room.Join(s.now, &room.Applicant{Key: keyOf(name), Join: &join, Account: s.accounts[name]})
	for _, event := range events {
		if joined, ok := event.(room.Joined); ok {
			s.welcomes[name] = joined.Welcome
			s.names[joined.Welcome.Self] = name
		}
	}
	return s.outcome(events, err)
}

func (s *script) request(name string, request protocol.Request) outcome {
	return s.outcome(s.room.Handle(s.now, s.welcomes[name].Self, request))
}

func (s *script) setReady(name string, ready bool) outcome {
	return s.request(name, protocol.Request{Ready: &ready})
}

func (s *script) setOptions(name, options string) outcome {
	return s.request(name, protocol.Request{Options: new([]byte(options))})
}

func (s *script) refresh(name string) outcome {
	return s.request(name, protocol.Request{Refresh: &struct{}{}})
}

// signal claims a false sender, which the room must overwrite.
func (s *script) signal(name string, to protocol.Welcome) outcome {
	return s.request(name, protocol.Request{Signal: &protocol.Signal{From: 9, FromGeneration: 9, To: to.Self, ToGeneration: to.Generation}})
}

func (s *script) quit(name string) outcome {
	return s.outcome(s.room.Leave(s.now, s.welcomes[name].Self, true), nil)
}

func (s *script) crash(name string) outcome {
	return s.outcome(s.room.Leave(s.now, s.welcomes[name].Self, false), nil)
}

func (s *script) wait(d time.Duration) outcome { return s.pass(d, false) }

func (s *script) waitWhileRelaying(d time.Duration) outcome { return s.pass(d, true) }

func (s *script) pass(d time.Duration, relayed bool) outcome {
	s.now = s.now.Add(d)
	started := s.room.Advance(s.now)
	return s.outcome(append(started, s.room.Expire(s.now, relayed)...), nil)
}

func (s *script) wantGivesWay(name string, join protocol.Join, want bool) {
	s.t.Helper()
	if got := s.room.GivesWayTo(&room.Applicant{Key: keyOf(name), Join: &join}); got != want {
		s.t.Fatalf("whether the room gives way to %s is %v, want %v", name, got, want)
	}
}

type outcome struct {
	t     *testing.T
	lines []string
	err   *protocol.Error
}

func (s *script) outcome(events []room.Event, err *protocol.Error) outcome {
	s.events = events
	o := outcome{t: s.t, err: err}
	for _, event := range events {
		o.lines = append(o.lines, s.describe(event))
		if changed, ok := event.(room.Changed); ok {
			s.follow(&changed.State)
		}
	}
	return o
}

func (o outcome) gives(want ...string) {
	o.t.Helper()
	if o.err != nil || !slices.Equal(o.lines, want) {
		o.t.Fatalf("the error is %v and the events are\n\t%s\nwant\n\t%s", o.err, strings.Join(o.lines, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func (o outcome) givesNothing() {
	o.t.Helper()
	o.gives()
}

func (o outcome) isRefused(code protocol.Code, words string) {
	o.t.Helper()
	explained := o.err != nil && o.err.Code == code && strings.Contains(o.err.Message, words)
	if !explained || len(o.lines) > 0 {
		o.t.Fatalf("the error is %+v and the events are %q, want only a refusal %s with %q", o.err, o.lines, code, words)
	}
}

func (s *script) describe(event room.Event) string {
	switch e := event.(type) {
	case room.Joined:
		return fmt.Sprintf("%s is peer %d", s.names[e.Welcome.Self], e.Welcome.Self)
	case room.Disconnected:
		if e.Reason != nil {
			return fmt.Sprintf("disconnect %s: %s", s.names[e.Peer], e.Reason.Code)
		}
		return "disconnect " + s.names[e.Peer]
	case room.Removed:
		return "remove " + s.names[e.Peer]
	case room.Changed:
		return describeState(e.State)
	case room.Admitted:
		if e.Start.Late {
			return "admit " + s.names[e.Peer] + " late"
		}
		return "admit " + s.names[e.Peer]
	case room.Started:
		return "started"
	case room.Forwarded:
		return fmt.Sprintf("signal from %s (generation %d) to %s", s.names[e.Signal.From], e.Signal.FromGeneration, s.names[e.Signal.To])
	case room.CredentialsDue:
		return "credentials for " + s.names[e.Peer]
	case room.Said:
		return e.Chat.Name + " says " + e.Chat.Text
	case room.Failed:
		return "failed: " + string(e.Reason.Code)
	case room.WorkerWanted:
		return fmt.Sprintf("job %d for %d seats", e.Job.Round, e.Job.Seats)
	case room.Closed:
		return "closed"
	}
	return fmt.Sprintf("unknown %T", event)
}

func describeState(state protocol.Room) string {
	text := string(state.Phase)
	if state.StartsIn > 0 {
		text += fmt.Sprintf(" %d ms", state.StartsIn)
	}
	if len(state.Options) > 0 {
		text += " on " + string(state.Options)
	}
	text += ":"
	for _, m := range state.Members {
		text += " " + m.Name
		if m.Peer == state.Owner {
			text += "*"
		}
		if m.Ready {
			text += "+"
		}
		switch {
		case m.Left:
			text += "(left)"
		case !m.Online:
			text += "(offline)"
		case state.Phase == protocol.Running && m.Match == 0:
			text += "(waits)"
		}
	}
	return text
}

// follow sends a new state to a member as an update, and checks that it arrives whole.
func (s *script) follow(state *protocol.Room) {
	s.t.Helper()
	var update protocol.Update
	testkit.OK(s.t, json.Unmarshal(testkit.Must(json.Marshal(protocol.Diff(&s.seen, state))), &update))
	s.seen.Code = state.Code
	s.seen.Apply(&update)
	if got, want := testkit.Must(json.Marshal(s.seen)), testkit.Must(json.Marshal(state)); !bytes.Equal(got, want) {
		s.t.Fatalf("the updates lead to\n%s\nand the room is\n%s", got, want)
	}
}

// wantSeats checks who sits where. A seat that nobody holds is "free", "open", "bot" or "closed".
func (s *script) wantSeats(want string) {
	s.t.Helper()
	var seats []string
	for _, place := range s.seen.Lineup() {
		seats = append(seats, cmp.Or(place.Name, [...]string{"free", "open", "bot", "closed"}[place.Kind]))
	}
	if got := strings.Join(seats, " "); got != want {
		s.t.Fatalf("the seats are %q, want %q", got, want)
	}
}

// start returns what a member was last admitted with.
func (s *script) start(name string) protocol.Start {
	s.t.Helper()
	for _, event := range s.events {
		if admitted, ok := event.(room.Admitted); ok && s.names[admitted.Peer] == name {
			return admitted.Start
		}
	}
	s.t.Fatalf("%s was not admitted", name)
	return protocol.Start{}
}

func (o outcome) ends(want string) {
	o.t.Helper()
	if o.err != nil || len(o.lines) == 0 || o.lines[len(o.lines)-1] != want {
		o.t.Fatalf("the error is %v and the events are %q, want them to end in %q", o.err, o.lines, want)
	}
}
