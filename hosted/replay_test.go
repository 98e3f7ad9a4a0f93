package hosted_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/format/crosscheck"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
)

func TestReplaysOfAServerItsClientsAndItsSuccessorAgree(t *testing.T) {
	const successor, repaired, late peer.ID = 1, 2, 3
	v := newVenue(t, 8, usualLink, append([]peer.ID{successor, repaired}, make([]peer.ID, 198)...)...)
	files := map[peer.ID]*bytes.Buffer{}
	records := func(s *setup) {
		file := new(bytes.Buffer)
		files[s.Transport.Self()], s.Record = file, file
	}
	server := v.serve(hosted.ServerOptions{Successors: []peer.ID{successor}}, records)
	v.join(successor, hosted.Options{}, records)
	v.join(repaired, hosted.Options{}, records, errOn(func(t kernel.Tick) bool { return t == 40 }))
	v.Run(2 * time.Second)
	v.join(late, hosted.Options{}, records, func(s *setup) { s.Claim = []kernel.Seat{199} })
	v.Run(2 * time.Second)
	// The server plays a second that reaches nobody, and then crashes.
	v.Net.SetAll(netsim.Link{Loss: 1})
	v.Run(1200 * time.Millisecond)
	server.Stopped = true
	v.Net.SetAll(usualLink)
	v.Run(10 * time.Second)

	var all []*replays.Replay
	for _, m := range v.machines {
		if m != server {
			testkit.OK(t, m.Close())
		}
		file := files[m.ID].Bytes()
		replay := testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))
		testkit.OK(t, replays.Verify(v.Game, replay))
		all = append(all, replay)
	}
	testkit.OK(t, replays.VerifyStrict(v.Game, all[successor]))
	if all[successor].End() < all[0].End()+120 || all[repaired].Info().RepairCount != 1 {
		t.Errorf("the server's replay is %+v, the successor's %+v and the repaired one %+v", all[0].Info(), all[1].Info(), all[2].Info())
	}
	for i, f := range crosscheck.Compare(all).Findings {
		if f.Difference != nil || f.Err != nil || f.Shared == 0 || i == 0 && !f.Superseded {
			t.Errorf("peer %d: %+v, %+v", v.machines[i].ID, f, f.Difference)
		}
	}
}
