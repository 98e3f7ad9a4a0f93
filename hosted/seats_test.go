package hosted_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestStrangerNeedsTheServersConsent(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1, peer.None)
	v.Config.Admit = nil
	v.underWay(hosted.ServerOptions{})
	v.wantEnd(v.join(7, hosted.Options{AnySeat: true}), time.Second, session.ErrRemoved, "does not admit", "Config.Admit", "ServerOptions.Accept")
}

func TestTokenDecidesWhoComesIn(t *testing.T) {
	v := newVenue(t, 2, oneWay(30*time.Millisecond, 0.1), 1, peer.None, peer.None)
	v.Config.Admit = nil
	longest := strings.Repeat("k", hosted.MaxToken)
	var asked []peer.ID
	server, owners := v.underWay(hosted.ServerOptions{Accept: func(id peer.ID, token string) bool {
		asked = append(asked, id)
		return token == "sesame" || token == longest
	}})
	short := v.join(2, hosted.Options{AnySeat: true, Token: "sesame"})
	long := v.join(3, hosted.Options{AnySeat: true, Token: longest})
	v.wantEnd(v.join(4, hosted.Options{AnySeat: true, Token: "barley"}), time.Second, session.ErrRemoved, "does not admit")
	v.wantEnd(v.join(5, hosted.Options{}, watchOnly), time.Second, session.ErrRemoved, "does not admit")
	v.until(3*time.Second, "both play", allPlay(short, long))
	v.check(server, owners[0], short, long)
	slices.Sort(asked)
	if !slices.Equal(asked, []peer.ID{2, 3, 4, 5}) {
		t.Errorf("Accept was asked about %v, and should be asked once about each stranger", asked)
	}
}

func TestClaimGetsAllItsSeatsOrNone(t *testing.T) {
	v := newVenue(t, 3, usualLink, 1, peer.None, peer.None, peer.None, peer.None)
	var asked []string
	v.Config.Admit = func(id peer.ID, wanted []kernel.Seat) bool {
		asked = append(asked, fmt.Sprint(id, wanted))
		return id != 9
	}
	server, _ := v.underWay(hosted.ServerOptions{})
	couch := v.join(2, hosted.Options{}, claim(4, 2))
	v.until(time.Second, "the pair plays", couch.playing)
	v.wantEnd(v.join(3, hosted.Options{}, claim(1, 2)), time.Second, session.ErrRemoved, "no free seat", "Config.Claim")
	v.wantEnd(v.join(4, hosted.Options{}, claim(5)), time.Second, session.ErrRemoved, "no free seat", "Config.Claim")
	v.wantEnd(v.join(9, hosted.Options{}, claim(3)), time.Second, session.ErrRemoved, "does not admit")
	easy := v.join(5, hosted.Options{AnySeat: true}, claim(0))
	v.until(time.Second, "the one that takes any seat plays", easy.playing)
	v.check(server, couch, easy)
	if !slices.Equal(server.Owners(), []peer.ID{1, 5, 2, 0, 2}) || !slices.Equal(couch.LocalSeats(), []kernel.Seat{2, 4}) {
		t.Errorf("the owners are %v, and the pair has %v", server.Owners(), couch.LocalSeats())
	}
	if want := []string{"2 [2 4]", "9 [3]", "5 [1]"}; !slices.Equal(asked, want) {
		t.Errorf("Admit was asked %q, want %q", asked, want)
	}
}

func TestOneOfManyGetsTheLastSeat(t *testing.T) {
	v := newVenue(t, 4, oneWay(30*time.Millisecond, 0.1), 1, peer.None)
	server, _ := v.underWay(hosted.ServerOptions{})
	var rivals []*machine
	for id := range peer.ID(8) {
		rivals = append(rivals, v.join(10+id, hosted.Options{AnySeat: true}))
	}
	v.Run(2 * time.Second)
	winner := wantOne(t, server, session.PeerJoined).Peer
	for _, r := range rivals {
		if r.ID == winner {
			v.check(server, r)
		} else {
			v.wantEnd(r, 0, session.ErrRemoved, "no free seat")
		}
	}
}

func TestSeatOfAJoinerThatGivesUpIsFreeAgain(t *testing.T) {
	// The joiner closes its session on each of its first frames in turn, from before the server's answer until it has loaded.
	for frames := range 12 {
		v := newVenue(t, 5, usualLink, peer.None)
		server := v.serve(hosted.ServerOptions{})
		quitter := v.join(1, hosted.Options{AnySeat: true})
		v.Run(time.Duration(frames) * quitter.Frame)
		testkit.OK(t, quitter.Close())
		v.Run(200 * time.Millisecond)
		next := v.join(2, hosted.Options{AnySeat: true})
		if !v.Try(time.Second, next.playing) {
			t.Errorf("after a joiner left on frame %d, the next got %v, and the server has %v", frames, next.Err, serverStats(server))
		}
	}
}

func TestSeatStaysItsOwnersUntilItIsReleased(t *testing.T) {
	v := newVenue(t, 6, usualLink, 1, 2)
	server, clients := v.underWay(hosted.ServerOptions{})
	testkit.OK(t, clients[1].Close())
	v.Run(10 * time.Second)
	v.wantEnd(v.join(7, hosted.Options{AnySeat: true}), time.Second, session.ErrRemoved, "no free seat")

	testkit.OK(t, server.Release(2))
	heir := v.join(8, hosted.Options{AnySeat: true})
	v.until(time.Second, "the new owner plays", heir.playing)
	v.Run(200 * time.Millisecond)
	v.check(server, clients[0], heir)
	left, released := wantOne(t, clients[0], session.PeerDropped), wantOne(t, clients[0], session.SeatsReleased)
	if left.Reason != session.Left || released.Peer != 2 || !slices.Equal(released.Seats, []kernel.Seat{1}) {
		t.Errorf("the other player was told %v", clients[0].Seen)
	}
	if want := []kernel.Tick{0, wantOne(t, heir, session.PeerJoined).Tick}; !slices.Equal(freshTicks(server, 1), want) {
		t.Errorf("the seat was fresh on ticks %v, want %v", freshTicks(server, 1), want)
	}
}

func TestReleasedPlayerMayComeAgainAndARemovedOneMayNot(t *testing.T) {
	v := newVenue(t, 7, usualLink, 1, 2, 3)
	server, clients := v.underWay(hosted.ServerOptions{})
	clients[1].Shoot, clients[2].Shoot = every(1, 0), every(1, 0)
	v.Run(time.Second)
	testkit.OK(t, server.Release(2))
	testkit.OK(t, server.Remove(3))
	v.wantEnd(clients[1], time.Second, session.ErrRemoved, "has released this peer's seats")
	v.wantEnd(clients[2], time.Second, session.ErrRemoved, "has removed this peer")
	playedSoFar := len(shotsOf(server.Played, clients[1]))

	back := v.join(2, hosted.Options{}, claim(1))
	back.Shoot = every(2, 0)
	v.wantEnd(v.join(3, hosted.Options{AnySeat: true}), time.Second, session.ErrRemoved, "has removed this peer")
	v.until(time.Second, "the released player plays", back.playing)
	v.settle()
	v.check(server, clients[0], back)
	if len(shotsOf(server.Played, clients[1])) != playedSoFar || len(freshTicks(server, 1)) != 2 || len(back.HandedBack) > 0 {
		t.Errorf("old commands were played, or the seat was fresh on %v, or %d came back", freshTicks(server, 1), len(back.HandedBack))
	}
	for _, id := range []peer.ID{peer.None, serverID, 77} {
		testkit.WantError(t, server.Remove(id), "neither a client nor an owner")
		testkit.WantError(t, server.Release(id), "neither a client nor an owner")
	}
}

func TestRemovingAMissingOwnerLetsTheMatchBegin(t *testing.T) {
	v := newVenue(t, 8, usualLink, 1, 2)
	server := v.serve(hosted.ServerOptions{})
	client := v.join(1, hosted.Options{})
	v.Run(time.Second)
	testkit.OK(t, server.Remove(2))
	v.Run(time.Second)
	v.check(server, client)
	if !slices.Equal(client.Owners(), []peer.ID{1, peer.None}) {
		t.Errorf("the owners are %v", client.Owners())
	}
}

func TestReleaseAfterCountsFromTheLastAbsence(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1)
	server, clients := v.underWay(hosted.ServerOptions{ReleaseAfter: 3 * time.Second})
	testkit.OK(t, clients[0].Close())
	v.Run(2 * time.Second)
	again := v.join(1, hosted.Options{})
	v.until(time.Second, "the owner is back", again.playing)
	testkit.OK(t, again.Close())
	took := v.until(4*time.Second, "the seat is free", func() bool { return server.Owners()[0] == peer.None })
	if took < 3*time.Second {
		t.Errorf("the seat was released after %v", took)
	}
}

func TestOwnerReturnsInANewSessionAndItsSeatIsNotFresh(t *testing.T) {
	for reason, away := range map[session.DropReason]time.Duration{session.Restarted: 0, session.TimedOut: 6 * time.Second} {
		v := newVenue(t, 10, usualLink, 1, 2)
		v.Config.Admit = nil
		server, clients := v.underWay(hosted.ServerOptions{})
		clients[1].Shoot = every(1, 0)
		v.Run(time.Second)
		v.crash(clients[1])
		v.Run(away)
		again := v.join(2, hosted.Options{})
		again.Shoot = every(1, 0)
		v.until(time.Second, "the owner is back", again.playing)
		v.settle()
		v.check(server, clients[0], again)
		dropped := wantOne(t, clients[0], session.PeerDropped)
		if dropped.Reason != reason || len(freshTicks(server, 1)) != 1 || len(again.HandedBack) > 0 || len(again.Given) == 0 {
			t.Errorf("the other was told %v, the seat was fresh on %v, and %d commands came back", dropped, freshTicks(server, 1), len(again.HandedBack))
		}
	}
}

func TestClientThatWasTimedOutReturnsInTheSameSession(t *testing.T) {
	for name, vanish := range map[string]func(*venue, *machine){
		"after an outage": func(v *venue, m *machine) { v.outage(m.ID, 8*time.Second) },
		"after a sleep": func(v *venue, m *machine) {
			m.Sleep(8 * time.Second)
			v.Run(8 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVenue(t, 11, usualLink, 1)
			server := v.serve(hosted.ServerOptions{})
			client := v.join(1, hosted.Options{}, keepAsking)
			client.Shoot = every(3, 4)
			v.Run(2 * time.Second)
			vanish(v, client)
			v.until(2*time.Second, "the client is back", func() bool { return len(client.Told(session.PeerJoined)) > 0 })
			v.settle()
			v.wantSteady(server, time.Second, client)
			v.check(server, client)
			pulled := client.Pulled[0]
			inOrder := slices.IsSorted(pulled) && len(slices.Compact(slices.Clone(pulled))) == len(pulled)
			if !inOrder || len(client.Played) != int(client.Confirmed()) || len(freshTicks(server, 0)) != 1 {
				t.Errorf("it saw %d of %d ticks, and was told %v; its inputs were read in order: %v", len(client.Played), client.Confirmed(), client.Seen, inOrder)
			}
		})
	}
}

func TestClientWhoseSeatWasGivenAwayInAnOutageStartsAfresh(t *testing.T) {
	for name, wanted := range map[string]kernel.Seat{"in another seat": 1, "in the same seat": 0} {
		t.Run(name, func(t *testing.T) {
			v := newVenue(t, 12, usualLink, 1, peer.None)
			server := v.serve(hosted.ServerOptions{ReleaseAfter: time.Second})
			client := v.join(1, hosted.Options{AnySeat: true}, keepAsking)
			client.Shoot = every(3, 0)
			v.Run(2 * time.Second)
			v.outage(1, 7*time.Second)
			v.Net.Cut(1, serverID)
			lodger := v.join(2, hosted.Options{AnySeat: true})
			lodger.Shoot = every(1, 0)
			v.Run(time.Second)
			if wanted == 0 {
				testkit.OK(t, server.Release(2))
			}
			client.Given = shotsOf(server.Played, client) // The release has dropped the others.
			v.outage(1, 100*time.Millisecond)
			v.until(2*time.Second, "the client is back", func() bool { return slices.Contains(server.Owners(), 1) })
			v.Run(time.Second)
			v.settle()
			v.check(server, client)
			fresh := freshTicks(server, int(wanted))
			if !slices.Equal(client.LocalSeats(), []kernel.Seat{wanted}) || slices.Max(fresh) < 600 {
				t.Errorf("the client has the seats %v, fresh on ticks %v", client.LocalSeats(), fresh)
			}
		})
	}
}

// In its outage the client reads inputs for ticks that the paused server does not reach.
func TestClientThatReturnsIsNotAskedAgainForInputsThatItHasGiven(t *testing.T) {
	v := newVenue(t, 1, usualLink, 1, 2)
	v.Config.Timeout, v.Config.Reunite = 2*time.Second, true
	server := v.serve(hosted.ServerOptions{})
	clients := v.joinOwners()
	returner := clients[0]
	returner.Shoot = every(3, 0)
	v.Run(2 * time.Second)
	v.Net.Cut(serverID, returner.ID)
	v.Net.Cut(returner.ID, serverID)
	server.Pause()
	v.Run(3 * time.Second)
	v.Net.Heal(serverID, returner.ID)
	v.Net.Heal(returner.ID, serverID)
	v.Run(time.Second)
	server.Unpause()
	v.Run(3 * time.Second)
	if len(returner.Told(session.PeerDropped)) != 1 || !returner.playing() {
		t.Fatalf("the client is %v, and was told %v", returner.Progress().Phase, returner.Seen)
	}
	asked := returner.Pulled[0]
	for i := 1; i < len(asked); i++ {
		if asked[i] <= asked[i-1] {
			t.Errorf("tick %d was asked for after tick %d", asked[i], asked[i-1])
		}
	}
	v.settle()
	v.check(server, clients...)
}
