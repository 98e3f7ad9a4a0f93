package ledger

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
)

func TestNewsKeepsATallyEqualThoughSomeIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var server, client Tally
	var known int64
	for round := range 2000 {
		expires := random.IntN(8) == 0
		for range random.IntN(1 << random.IntN(11)) {
			server.add(expires && random.IntN(2) == 0)
		}
		if arrives := random.IntN(3) > 0; arrives {
			testkit.OK(t, client.ReadNews(server.AppendNews(nil, known)))
			if client != server {
				t.Fatalf("in round %d the client has %+v, and the server %+v", round, client, server)
			}
		}
		if isHeard := random.IntN(3) > 0; isHeard {
			known = client.Expired
		}
	}
}

func TestNewsIsShortWhileNothingExpiresAndIsRefusedWhenCut(t *testing.T) {
	var server Tally
	server.add(true)
	short, long := server.AppendNews(nil, 1), server.AppendNews(nil, 0)
	if len(short) != 2 {
		t.Errorf("it takes %d bytes", len(short))
	}
	for _, news := range [][]byte{nil, short[:1], long[:len(long)-1], append(long, 0)} {
		var client Tally
		if client.ReadNews(news) == nil || client != (Tally{}) {
			t.Errorf("%d bytes are taken, as %+v", len(news), client)
		}
	}
}

func TestAPublicLedgerSaysNothingOfWhatOthersPlayed(t *testing.T) {
	public := func(othersInput byte) []byte {
		l := seated(t, 3)
		command := bytes.Repeat([]byte{othersInput}, heldSize+int(othersInput))
		l.Play([]Change{{Seat: 0, Input: make([]byte, heldSize+1)}, {Seat: 1, Input: command}}, new(ticklog.Row))
		if othersInput > 0 {
			testkit.OK(t, l.Apply(&Entry{Kind: Ban, Peer: 5}))
		}
		before := l.Append(nil)
		encoded := l.Public(seats.Of(0)).Append(nil)
		if !bytes.Equal(l.Append(nil), before) {
			t.Error("the server's own ledger has changed")
		}
		return encoded
	}
	if !bytes.Equal(public(0), public(7)) {
		t.Error("it depends on another seat's input, or on a ban")
	}
	r := wire.NewReader(public(7))
	got := Read(&r, tailed{}, 3)
	testkit.OK(t, r.Finish())
	if got.Tallies[0].Played != 1 || got.Present != seats.Of(0, 1) || got.Tick != 1 {
		t.Errorf("it reads as %+v", got)
	}
}

func TestOnlyEntriesAboutWhoPlaysOrServesArePublic(t *testing.T) {
	for kind := range Kind(1 << kindBits) {
		if want := slices.Contains([]Kind{Begin, Join, Drop, Release, Succeed, Takeover}, kind); kind.IsPublic() != want {
			t.Errorf("kind %d is public: %v", kind, kind.IsPublic())
		}
	}
}
