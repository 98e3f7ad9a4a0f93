package hosted_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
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
