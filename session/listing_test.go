package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

var firstListing = replays.Listing{Names: []string{"Ann", "Bob"}, Date: time.Date(2027, 3, 4, 5, 6, 7, 0, time.UTC)}

// underAServer makes peer 1 the server. The others leave the match to it, and so have no timeline at first.
func underAServer(g kernel.Game[tally, uint16], c session.Config[tally, uint16]) (*session.Session[tally, uint16], error) {
	if c.Transport.Self() == 1 {
		return hosted.Serve(g, c, hosted.ServerOptions{})
	}
	c.Match = kernel.Match{}
	return hosted.Join(g, c, hosted.Options{Server: 1})
}

// inEveryMode runs a test on a match of 120 ticks between peers 1 and 2.
func inEveryMode(t *testing.T, test func(t *testing.T, a *field)) {
	for name, mode := range map[string]arena.Mode[tally, uint16]{"rollback": plain, "lockstep": modes["lockstep"], "hosted": underAServer} {
		t.Run(name, func(t *testing.T) {
			a := arena.NewTally(t, 1, mode, near, 1, 2)
			a.Game = arena.Counting(120)
			test(t, a)
		})
	}
}

func recordTo(file *bytes.Buffer, messages bool) func(*setup) {
	return func(s *setup) { s.Record, s.RecordMessages = file, messages }
}

func wantListing(t *testing.T, file *bytes.Buffer, want replays.Listing) {
	t.Helper()
	summary := testkit.Must(replays.Peek(bytes.NewReader(file.Bytes()), int64(file.Len())))
	if got := open(t, file).Info().Listing; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(summary.Listing, want) {
		t.Errorf("Open gives %+v and Peek %+v, want %+v", got, summary.Listing, want)
	}
}

func recordedMessages(t *testing.T, file *bytes.Buffer) (lines []string) {
	r := open(t, file)
	for m, err := range replays.Messages(r, r.Start()) {
		testkit.OK(t, err)
		lines = append(lines, messageLine(m))
	}
	return lines
}

func messageLine(m replays.Message) string {
	return fmt.Sprintf("tick %d, peer %d to %d, seat %d to %d: %s", m.Tick, m.From, m.To, m.FromSeat, m.ToSeat, m.Data)
}

func TestListingReachesTheFileAsSoonAsItIsKnown(t *testing.T) {
	inEveryMode(t, func(t *testing.T, a *field) {
		var files [2]bytes.Buffer
		for i := range files {
			testkit.OK(t, a.Join(peer.ID(i+1), recordTo(&files[i], false)).SetListing(firstListing))
		}
		a.Reach(1, 5*time.Second)
		for i := range files {
			wantListing(t, &files[i], firstListing) // as a killed process leaves it
		}

		a.Until(10*time.Second, done)
		for i, p := range a.Peers {
			listing := p.Listing()
			listing.Result = fmt.Sprint("peer ", p.ID, " claims the win")
			testkit.OK(t, p.SetListing(listing))
			wantListing(t, &files[i], listing) // The game shows its results, and calls Update no more.
			testkit.OK(t, p.Close())
			wantListing(t, &files[i], listing)
			testkit.OK(t, replays.VerifyStrict(a.Game, open(t, &files[i])))
			if err := p.SetListing(firstListing); !errors.Is(err, session.ErrClosed) {
				t.Errorf("after Close: %v", err)
			}
		}
	})
}

func TestReplayKeepsMessagesOnlyIfAsked(t *testing.T) {
	inEveryMode(t, func(t *testing.T, a *field) {
		var files [2]bytes.Buffer
		one, two := a.Join(1, recordTo(&files[0], false)), a.Join(2, recordTo(&files[1], true))
		var want []string
		two.After = func() {
			for _, m := range two.Messages() {
				want = append(want, messageLine(replays.Message{Tick: two.Tick(), From: 1, To: 2, FromSeat: 0, ToSeat: 1, Data: m.Data}))
			}
		}
		send := func(to peer.ID, toSeat kernel.Seat, text string) {
			data := []byte(text)
			testkit.OK(t, two.Send(to, data))
			want = append(want, messageLine(replays.Message{Tick: two.Tick(), From: 2, To: to, FromSeat: 1, ToSeat: toSeat, Data: data}))
			clear(data)
		}
		a.Reach(30, 5*time.Second)
		send(session.Everyone, -1, "good luck")
		testkit.OK(t, one.Send(session.Everyone, []byte("you too")))
		testkit.WantError(t, two.Send(9, []byte("never sent")))
		a.Reach(90, 5*time.Second)
		send(1, 0, "psst")
		a.Until(10*time.Second, done)
		testkit.OK(t, errors.Join(one.Close(), two.Close()))
		if got := recordedMessages(t, &files[1]); len(got) != 3 || !slices.Equal(got, want) {
			t.Errorf("the replay has\n%q, want\n%q", got, want)
		}
		if got := recordedMessages(t, &files[0]); len(got) > 0 || len(one.Mail) != 2 {
			t.Errorf("a replay that was not asked to keep messages has %q", got)
		}
		testkit.OK(t, replays.VerifyStrict(a.Game, open(t, &files[1])))
	})
}

func TestMessageFromBeforeTheStartIsOnTheFirstTick(t *testing.T) {
	a := arena.NewTally(t, 1, underAServer, near, 1, 2)
	var file bytes.Buffer
	client := a.Join(2, recordTo(&file, true))
	data := []byte("loading")
	testkit.OK(t, client.Send(session.Everyone, data))
	clear(data)
	a.Join(1)
	a.Reach(10, 5*time.Second)
	testkit.OK(t, client.Close())
	want := messageLine(replays.Message{Tick: open(t, &file).Start(), From: 2, FromSeat: 1, ToSeat: -1, Data: []byte("loading")})
	if got := recordedMessages(t, &file); !slices.Equal(got, []string{want}) {
		t.Errorf("the replay has %q, want %q", got, want)
	}
}

func TestJoinerAndSpectatorRecordAListing(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	_, two := a.Join(1), a.Join(2)
	a.Reach(60, 5*time.Second)
	leave(two)
	a.Run(time.Second)
	var files [2]bytes.Buffer
	late := []*player{a.Join(2, recordTo(&files[0], true)), a.Join(3, recordTo(&files[1], true))}
	for _, p := range late {
		testkit.OK(t, p.SetListing(firstListing))
	}
	a.Run(4 * time.Second)
	for i := range late {
		wantListing(t, &files[i], firstListing)
	}
}

func TestReplicaServerRecordsAListingAndMessages(t *testing.T) {
	a := arena.NewTally(t, 1, func(g kernel.Game[tally, uint16], c session.Config[tally, uint16]) (*session.Session[tally, uint16], error) {
		return replica.Serve(g, replica.Rules[tally]{}, c, replica.ServerOptions{Seed: 7})
	}, near, 1, 2)
	var file bytes.Buffer
	server := a.Join(1, recordTo(&file, true))
	testkit.OK(t, server.SetListing(firstListing))
	config := session.Config[tally, uint16]{Transport: a.Net.Endpoint(2), Input: a.Input}
	client := testkit.Must(replica.Join(a.Game, replica.Rules[tally]{}, config, replica.Options{Server: 1}))
	server.After = func() { testkit.OK(t, client.Update(a.Net.Now())) }
	a.Reach(30, 5*time.Second)
	testkit.OK(t, client.Send(session.Everyone, []byte("hello")))
	a.Reach(60, 5*time.Second)
	testkit.OK(t, server.Close())
	wantListing(t, &file, firstListing)
	if got := recordedMessages(t, &file); len(got) != 1 || !strings.HasSuffix(got[0], "peer 2 to 1, seat 1 to 0: hello") {
		t.Errorf("the replay has %q", got)
	}
}

func TestListingCanBeSetInACallbackAndAfterAnError(t *testing.T) {
	a := arena.NewTally(t, 6, plain, near, 1, 2)
	var file bytes.Buffer
	var one *player
	one = a.Join(1, recordTo(&file, false), func(s *setup) {
		s.OnConfirm = func(*kernel.Frame[uint16], *tally) { testkit.OK(t, one.SetListing(firstListing)) }
	})
	a.Join(2, plant(90))
	a.Run(5 * time.Second)
	wantListing(t, &file, firstListing)
	if !errors.Is(one.Err, session.ErrDesync) || bytes.Count(file.Bytes(), []byte("Ann")) != 1 {
		t.Errorf("an unchanged listing was written %d times: %v", bytes.Count(file.Bytes(), []byte("Ann")), one.Err)
	}
	void := replays.Listing{Result: "void"}
	testkit.OK(t, errors.Join(one.SetListing(void), one.Close()))
	wantListing(t, &file, void)
}

func TestListingPastALimitIsRefused(t *testing.T) {
	var file bytes.Buffer
	config := session.Config[tally, uint16]{Match: kernel.Match{Seats: 2}, Input: arena.Held(1, 6), Record: &file}
	s := testkit.Must(rollback.New(arena.Counting(0), config, rollback.Options{}))
	given := replays.Listing{Names: slices.Clone(firstListing.Names), Date: firstListing.Date.In(time.FixedZone("east", 3600))}
	testkit.OK(t, s.SetListing(given))
	given.Names[0] = "Eve"
	s.Listing().Names[1] = "Eve"

	many := map[string]string{}
	for i := range replays.MaxNotes + 1 {
		many[fmt.Sprint(i)] = ""
	}
	long := func(size int) string { return strings.Repeat("x", size) }
	for want, l := range map[string]replays.Listing{
		"3 names for 2 seats":        {Names: make([]string, 3)},
		"Names[1] is 257 bytes long": {Names: []string{"", long(replays.MaxName + 1)}},
		"Result is 1025 bytes long":  {Result: long(replays.MaxResult + 1)},
		"year 10000":                 {Date: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"year -5":                    {Date: time.Date(-5, 1, 1, 0, 0, 0, 0, time.UTC)},
		"257 notes":                  {Notes: many},
		"of 0 bytes":                 {Notes: map[string]string{"": "x"}},
		"of 65 bytes":                {Notes: map[string]string{long(replays.MaxNoteKey + 1): ""}},
		"takes 65537 bytes":          {Notes: map[string]string{"a": long(replays.MaxNotesSize / 2), "b": long(replays.MaxNotesSize/2 - 1)}},
	} {
		testkit.WantError(t, s.SetListing(l), "session: Listing.", want)
	}
	testkit.OK(t, s.Close()) // before any Update
	wantListing(t, &file, firstListing)
}

func TestClientThatDoesNotKnowTheMatchMayGiveTooManyNames(t *testing.T) {
	a := arena.NewTally(t, 1, underAServer, near, 1, 2)
	var file bytes.Buffer
	a.Join(1)
	client := a.Join(2, recordTo(&file, false))
	testkit.OK(t, client.SetListing(replays.Listing{Names: []string{"Ann", "Bob", "Cy"}}))
	a.Reach(10, 5*time.Second)
	listing := client.Listing()
	listing.Result = "a draw"
	testkit.OK(t, client.SetListing(listing))
	wantListing(t, &file, replays.Listing{Names: []string{"Ann", "Bob"}, Result: "a draw"})
}
