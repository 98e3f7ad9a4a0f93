package hosted_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestStrangersThatLoadInAPauseArePresentAndInTimeWhenItEnds(t *testing.T) {
	v := newVenue(t, 1, usualLink, peer.None, peer.None)
	server := v.serve(hosted.ServerOptions{})
	server.Pause()
	first := v.join(1, hosted.Options{AnySeat: true})
	v.Run(time.Second)
	second := v.join(2, hosted.Options{AnySeat: true, Lockstep: true})
	v.until(time.Second, "both are ready", func() bool { return len(server.Told(session.PeerReady)) == 2 })
	server.Unpause()
	v.Run(time.Second)
	v.check(server, first, second)
	if present, stats := server.Played[0].Present, serverStats(server); present.Len() != 2 || stats.Replaced > 0 {
		t.Errorf("the seats %v are present on the first tick, and the server's figures are %v", present, stats)
	}
}

func TestClientAtTwoFramesASecondCatchesUp(t *testing.T) {
	v := newVenue(t, 1, usualLink, peer.None)
	server := v.serve(hosted.ServerOptions{})
	v.Run(5 * time.Second)
	slow := v.join(1, hosted.Options{AnySeat: true})
	slow.Frame = time.Second / 2
	v.until(8*time.Second, "it plays", slow.playing)
	slow.Sleep(3 * time.Second)
	v.Run(3 * time.Second)
	v.until(8*time.Second, "it has made up for a hitch", func() bool { return slow.Tick() >= server.Tick() })
	v.check(server, slow)
}

func TestClientThatTheServerDoesNotStayForStillGetsTheEnding(t *testing.T) {
	const length = 120
	v := newVenue(t, 1, usualLink, 1)
	v.Game = newGame(length)
	v.Config.Timeout = 2 * time.Second
	server := v.serve(hosted.ServerOptions{})
	v.joinOwners()
	v.until(5*time.Second, "the server nears the end", func() bool { return server.Confirmed() >= length-5 })
	spectator := v.join(2, hosted.Options{})
	// The spectator stays in touch, and for two timeouts its request for the snapshot is lost.
	v.loseFragmentsOf(spectator)
	v.until(3*time.Second, "the server is done", server.Done)
	v.Run(3 * time.Second)
	v.Net.Filter(nil)
	v.until(10*time.Second, "the spectator ends", func() bool { return spectator.Done() || spectator.Err != nil })
	if spectator.Err != nil || spectator.Hash() != server.Hash() {
		t.Errorf("it has ended on tick %d with the error %v", spectator.Confirmed(), spectator.Err)
	}
}
