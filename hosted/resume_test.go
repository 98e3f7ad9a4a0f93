package hosted_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestClientsGetTheSeatsThatTheyHadInASavedGame(t *testing.T) {
	accounts := func(keys map[peer.ID]string) func(peer.ID) peer.Identity {
		return func(id peer.ID) peer.Identity { return peer.Identity{Key: keys[id]} }
	}
	first := newVenue(t, 1, usualLink, 1, 2, peer.None)
	first.Config.Identify = accounts(map[peer.ID]string{1: "ann", 2: "bob"})
	server, _ := first.underWay(hosted.ServerOptions{})
	saved := testkit.Must(server.Snapshot())

	for name, owners := range map[string][]peer.ID{"listed": {1, 2, 3}, "as they come": {peer.None, peer.None, peer.None}} {
		v := newVenue(t, 2, usualLink, owners...)
		v.Config.Resume = saved
		v.Config.Identify = accounts(map[peer.ID]string{1: "eve", 2: "bob", 3: "ann"})
		server := v.serve(hosted.ServerOptions{})
		var clients []*machine
		for id := range peer.ID(3) {
			clients = append(clients, v.join(id+1, hosted.Options{AnySeat: true}))
			v.Run(time.Second)
		}
		v.Run(2 * time.Second)
		v.check(server, clients...)
		if got := server.Owners(); !slices.Equal(got, []peer.ID{3, 2, 1}) {
			t.Errorf("%s: the owners are %v", name, got)
		}
	}
}

func TestClientsLearnWhetherTheMatchWasResumed(t *testing.T) {
	for _, resumed := range []bool{false, true} {
		v := newVenue(t, 3, usualLink, 1, 2, peer.None)
		if resumed {
			v.Config.Resume = savedAfter(v, 60)
		}
		server, clients := v.underWay(hosted.ServerOptions{Successors: []peer.ID{1}})
		testkit.OK(t, server.Close())
		server.Stopped = true
		v.Run(time.Second)
		late := v.join(3, hosted.Options{Server: 1, AnySeat: true})
		v.until(3*time.Second, "the latecomer plays", late.playing)
		for _, c := range append(clients, late) {
			if c.Resumed() != resumed {
				t.Errorf("Resumed is %v on peer %d", !resumed, c.ID)
			}
		}
	}
}

func TestASaveThatOnlyAClientHasIsRefusedAtOnce(t *testing.T) {
	other := savedAfter(newVenue(t, 99, usualLink, 1), 60)
	for _, c := range []struct {
		serverResumes, sameMatch bool
		want                     string
	}{
		{want: "began a new match"},
		{sameMatch: true, want: "began a new match"},
		{serverResumes: true, want: "a save of another match"},
	} {
		v := newVenue(t, 4, usualLink, 1)
		own := other
		if c.sameMatch {
			own = savedAfter(v, 60)
		}
		if c.serverResumes {
			v.Config.Resume = savedAfter(v, 60)
		}
		v.serve(hosted.ServerOptions{})
		client := v.join(1, hosted.Options{}, func(s *setup) { s.Resume = own })
		v.Run(150 * time.Millisecond)
		testkit.WantError(t, client.Err, c.want, "Config.Resume", "give the save to the server")
		if !errors.Is(client.Err, session.ErrMismatch) {
			t.Errorf("%v is no ErrMismatch", client.Err)
		}
	}
}
