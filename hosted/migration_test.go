package hosted_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// relayTeam starts a dedicated server with these successors, and five players who all give commands.
func relayTeam(t *testing.T, successors ...peer.ID) (v *venue, server *machine, clients []*machine) {
	v = newVenue(t, 9, usualLink, arena.Owners(5)...)
	v.Config.Timeout = 2 * time.Second
	server = v.serve(hosted.ServerOptions{Successors: successors})
	clients = v.joinOwners()
	for _, c := range clients {
		c.Shoot = every(3, 0)
	}
	v.Run(2 * time.Second)
	return v, server, clients
}

func (v *venue) untilAllFollow(heir *machine, clients []*machine) {
	v.T.Helper()
	v.until(10*time.Second, "all play under the successor", func() bool {
		return !slices.ContainsFunc(clients, func(c *machine) bool { return c.Server() != heir.ID || !c.playing() })
	})
}

func TestClientsBeyondTheSuccessorsLogReloadAndTheirCommandsPlayOnce(t *testing.T) {
	v, server, clients := relayTeam(t, 1)
	heir := clients[0]
	v.Net.Cut(serverID, heir.ID)
	v.Run(500 * time.Millisecond)
	server.Stopped = true
	v.untilAllFollow(heir, clients)
	v.Run(time.Second)
	v.settle()
	v.check(heir, heir)
	for _, c := range clients[1:] {
		testkit.OK(t, errors.Join(c.Err, verifyCommands(heir.Played, c)))
		last := c.Played[len(c.Played)-1]
		if len(c.Told(session.Repaired)) != 1 || len(c.HandedBack) > 0 || last.Hash != heir.Played[last.Tick].Hash {
			t.Errorf("peer %d got %d commands back, and was told %v", c.ID, len(c.HandedBack), c.Seen)
		}
	}
}

func TestSecondSuccessorTakesOverIfTheFirstGoesWithTheServer(t *testing.T) {
	v, server, clients := relayTeam(t, 1, 2)
	server.Stopped, clients[0].Stopped = true, true
	v.untilAllFollow(clients[1], clients[1:])
	v.settle()
	v.check(clients[1], clients[1:]...)
	if drops := clients[2].Told(session.PeerDropped); len(drops) != 1 || drops[0].Peer != 1 {
		t.Errorf("the drops are %v", drops)
	}
}

func TestSuccessorThatIsCutOffAloneDoesNotTakeOver(t *testing.T) {
	v, server, clients := relayTeam(t, 1)
	v.Net.Cut(serverID, 1)
	v.Net.Cut(1, serverID)
	v.Run(10 * time.Second)
	if lone := clients[0]; !errors.Is(lone.Err, session.ErrUnreachable) || lone.Server() != serverID {
		t.Errorf("the successor follows peer %d, with the error %v", lone.Server(), lone.Err)
	}
	v.settle()
	v.check(server, clients[1:]...)
}

func TestServerThatWasOnlyCutOffGivesWay(t *testing.T) {
	v, server, clients := relayTeam(t, 1)
	for _, c := range clients {
		v.Net.Cut(serverID, c.ID)
		v.Net.Cut(c.ID, serverID)
	}
	v.untilAllFollow(clients[0], clients)
	v.Net.Heal(1, serverID)
	v.Run(time.Second)
	testkit.WantError(t, server.Err, "peer 1 has taken over")
	v.settle()
	v.check(clients[0], clients...)
}

func TestSuccessorsCanBeChangedInPlayAndPassTheMatchOnAgain(t *testing.T) {
	v, server, clients := relayTeam(t, 1)
	standby := v.join(9, hosted.Options{})
	testkit.OK(t, server.SetSuccessors(9, 3))
	v.Run(time.Second)
	testkit.WantError(t, clients[0].SetSuccessors(1), "only the server")
	for _, step := range [][2]*machine{{server, standby}, {standby, clients[2]}} {
		testkit.OK(t, step[0].Close())
		step[0].Stopped = true
		v.untilAllFollow(step[1], clients)
		v.Run(time.Second)
	}
	v.settle()
	v.check(clients[2], clients...)
}

func TestServerThatClosesWithNoSuccessorHandsBackWhatItHasNotPlayed(t *testing.T) {
	v, server, clients := relayTeam(t)
	testkit.OK(t, server.Close())
	server.Stopped = true
	v.Run(time.Second)
	for _, c := range clients {
		testkit.WantError(t, c.Err, "has closed the match")
		testkit.OK(t, verifyCommands(server.Played, c))
	}
}

func TestPlayerThatIsReloadingWhenTheMatchEndsGetsTheEnding(t *testing.T) {
	const length = 160
	v := newVenue(t, 9, usualLink, arena.Owners(5)...)
	v.Game = newGame(length)
	v.Config.Timeout = 2 * time.Second
	server := v.serve(hosted.ServerOptions{Successors: []peer.ID{1}})
	clients := v.joinOwners()
	heir, reloader := clients[0], clients[4]
	v.Run(2 * time.Second)
	v.Net.Cut(serverID, heir.ID)
	v.Run(500 * time.Millisecond)
	server.Stopped = true
	// The player stays in touch, and for longer than the timeout its request for the snapshot is lost.
	v.loseFragmentsOf(reloader)
	v.until(10*time.Second, "the successor has ended the match", func() bool { return heir.Confirmed() == length })
	v.Run(3 * v.Config.Timeout)
	if heir.Done() {
		t.Error("the successor is done, and its game may close it, while a player is reloading")
	}
	v.Net.Filter(nil)
	v.until(20*time.Second, "the player ends", func() bool { return reloader.Done() || reloader.Err != nil })
	if reloader.Err != nil || reloader.Hash() != heir.Hash() || len(reloader.Told(session.Repaired)) != 1 {
		t.Errorf("it has ended on tick %d with the error %v, and was told %v", reloader.Confirmed(), reloader.Err, reloader.Seen)
	}
}

func TestCommandsComeBackIfTheSuccessorGivesTheirPlayerAnotherSeat(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1, peer.None, peer.None)
	v.Config.Timeout = 2 * time.Second
	server := v.serve(hosted.ServerOptions{Successors: []peer.ID{1}})
	heir := v.joinOwners()[0]
	v.Run(time.Second)
	// The successor's log lacks the stranger, whose seat it then gives to another.
	v.Net.Cut(serverID, heir.ID)
	stranger := v.join(22, hosted.Options{AnySeat: true})
	stranger.Shoot = every(3, 0)
	v.Net.Cut(stranger.ID, heir.ID)
	v.Run(1500 * time.Millisecond)
	server.Stopped = true
	v.untilAllFollow(heir, []*machine{heir})
	v.join(23, hosted.Options{Server: heir.ID, AnySeat: true})
	v.Run(time.Second)
	v.Net.Heal(stranger.ID, heir.ID)
	v.untilAllFollow(heir, []*machine{stranger})
	v.Run(time.Second)
	v.settle()
	if len(stranger.Pulled) != 2 {
		t.Fatalf("the stranger has played %d seats, and was told %v", len(stranger.Pulled), stranger.Seen)
	}
	testkit.OK(t, verifyCommands(heir.Played, stranger))
}

func TestSuccessorKeepsTheSeatThatItWasGivenAndHadYetToPlay(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1, peer.None)
	v.Config.Timeout = 2 * time.Second
	server := v.serve(hosted.ServerOptions{Successors: []peer.ID{21}})
	other := v.joinOwners()[0]
	v.Run(time.Second)
	heir := v.join(21, hosted.Options{AnySeat: true})
	heir.Shoot = every(3, 0)
	v.until(5*time.Second, "the successor gives its first input", func() bool { return len(heir.Pulled) > 0 })
	server.Stopped = true
	v.untilAllFollow(heir, []*machine{heir, other})
	v.Run(time.Second)
	v.settle()
	testkit.OK(t, verifyCommands(heir.Played, heir))
	if last := heir.Played[len(heir.Played)-1]; !last.Present.Has(1) {
		t.Errorf("its seat is absent, and it was told %v", heir.Seen)
	}
}

func TestServerThatClosesHandsTheMatchToASuccessorThatIsBrieflyOutOfTouch(t *testing.T) {
	v, server, clients := relayTeam(t, 1)
	heir := clients[0]
	v.Net.Cut(heir.ID, serverID)
	v.Run(700 * time.Millisecond)
	testkit.OK(t, server.Close())
	server.Stopped = true
	v.untilAllFollow(heir, clients)
	v.settle()
	v.check(heir, clients...)
}
