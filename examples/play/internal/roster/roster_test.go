package roster

import (
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

type owners []peer.ID

const server peer.ID = 9

func (o owners) Owners() []peer.ID { return o }
func (owners) Server() peer.ID     { return server }

func want(t *testing.T, got []string, names ...string) {
	t.Helper()
	if !slices.Equal(got, names) {
		t.Errorf("got %q, want %q", got, names)
	}
}

func TestNamesFollowTheOwnersOfTheSeats(t *testing.T) {
	r := Roster{Match: owners{1, 2}, Self: 1, Chosen: map[peer.ID]string{1: "Ann", 2: "Bob"}}
	want(t, r.Labels(), "Ann", "Bob")
	r.Match = owners{2, 1} // as a saved game may seat them
	want(t, r.Labels(), "Bob", "Ann")
}

func TestOnlyLabelsSayHowASeatIsHeld(t *testing.T) {
	r := Roster{Match: owners{3, peer.None, 4, 5}, Self: 3, Absent: []bool{false, true, true}}
	want(t, r.Labels(), "Player 1 (you)", "Player 2 (free)", "Player 3 (away)", "Player 4")
	want(t, r.Names(), "Player 1", "Player 2", "Player 3", "Player 4")

	offline := Roster{Match: owners{1, 1}, Bots: []kernel.Seat{0}}
	want(t, offline.Labels(), "Bot 1", "Player 2")
}

func TestEveryPeerHasAName(t *testing.T) {
	r := Roster{Match: owners{1, 2, peer.None}, Self: 1, Chosen: map[peer.ID]string{2: "Bob"}}
	for _, c := range []struct {
		got  words.Who
		want words.Who
	}{
		{r.Who(1), words.Who{Name: "Player 1", Self: true}},
		{r.Who(2), words.Who{Name: "Bob"}},
		{r.Who(server), words.Who{Name: "The server"}},
		{r.Who(7, 2), words.Who{Name: "Player 3"}},
		{r.Who(7), words.Who{Name: "Another player"}},
		{r.Who(peer.None), words.Who{Name: "Another player"}},
	} {
		if c.got != c.want {
			t.Errorf("got %+v, want %+v", c.got, c.want)
		}
	}
}

func TestNamesFromAFileAreMadeFitToShow(t *testing.T) {
	listing := replays.Listing{Names: []string{" Ann\n\x00Lee ", "\t", strings.Repeat("é", 100)}}
	want(t, OfListing(listing, 4), "Ann Lee", "Player 2", strings.Repeat("é", longestName), "Player 4")
}
