package seating

import (
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// who reads "key/name".
func who(text string) peer.Identity {
	key, name, _ := strings.Cut(text, "/")
	return peer.Identity{Key: key, Name: name}
}

// peers returns an Identify under which the words are peers 1 and up.
func peers(words string) Identify {
	return func(id peer.ID) peer.Identity { return who(strings.Fields(words)[id-1]) }
}

// held returns a holder for each word. A lone slash is nobody.
func held(words string) (holders []string) {
	for word := range strings.FieldsSeq(words) {
		holders = append(holders, Holder(who(word)))
	}
	return holders
}

func TestArrange(t *testing.T) {
	type ids = []peer.ID
	for name, c := range map[string]struct {
		holders, players string
		owners, want     ids
		substituted      []int
	}{
		"by key":                        {"a b c", "c a b", ids{1, 2, 3}, ids{2, 3, 1}, nil},
		"by name, with new keys":        {"a/Ann b/Bob", "x/Bob y/Ann", ids{1, 2}, ids{2, 1}, nil},
		"a key counts, and not a name":  {"a/Ann b/Bob", "b/Ann a/Bob", ids{1, 2}, ids{2, 1}, nil},
		"a name does not steal a seat":  {"a/Ann b/Bob", "x/Ann a/Al", ids{1, 2}, ids{2, 1}, []int{1}},
		"two of one name are not known": {"a/Ann b/Bob", "x/Bob y/Bob", ids{1, 2}, ids{1, 2}, []int{0, 1}},
		"two held one name":             {"a/Al b/Al", "x/Al y/Bo", ids{2, 1}, ids{2, 1}, []int{0, 1}},
		"a stranger stays if it can":    {"a b c", "c x a", ids{1, 2, 3}, ids{3, 2, 1}, []int{1}},
		"the empty seat moves":          {"a b c", "c a", ids{1, 2, 0}, ids{2, 0, 1}, nil},
		"two seats for one":             {"a a b", "b a", ids{1, 2, 2}, ids{2, 2, 1}, nil},
		"one seat fewer than before":    {"a a b", "b a", ids{1, 1, 2}, ids{2, 1, 1}, []int{1}},
		"a seat that nobody held":       {"/ a", "a x", ids{1, 2}, ids{2, 1}, nil},
		"nobody is known":               {"a b", "/ /", ids{2, 1}, ids{2, 1}, []int{0, 1}},
		"an older snapshot":             {"", "b a", ids{1, 2}, ids{1, 2}, nil},
	} {
		got, substituted := Arrange(c.owners, held(c.holders), peers(c.players))
		if !slices.Equal(got, c.want) || substituted != seats.Of(c.substituted...) {
			t.Errorf("%s: got %v, with %v substituted", name, got, seats.List[int](substituted))
		}
	}
}

func TestAnyIdentityFitsInASnapshotAndIsKnownAgain(t *testing.T) {
	long := strings.Repeat("é", 300)
	identities := []peer.Identity{{Key: long + "1", Name: long}, {Key: long + "2"}, {Key: "a\tb"}, {Key: "a", Name: "b"}}
	holders := Holders([]peer.ID{4, 3, 2, 1}, nil, func(id peer.ID) peer.Identity { return identities[id-1] })
	if err := snapshot.CheckHolders(holders, 4); err != nil {
		t.Fatal(err)
	}
	got, _ := Arrange([]peer.ID{1, 2, 3, 4}, holders, func(id peer.ID) peer.Identity { return identities[id-1] })
	if !slices.Equal(got, []peer.ID{4, 3, 2, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestAnEmptySeatKeepsItsHolder(t *testing.T) {
	if got := Holders([]peer.ID{1, peer.None}, held("a b"), peers("x")); !slices.Equal(got, held("x b")) {
		t.Errorf("got %q", got)
	}
	if got := Holders([]peer.ID{1, 2}, held("a b"), nil); got != nil {
		t.Errorf("with nobody known: %q", got)
	}
}

func TestWhoeverGetsTheSeatOfAnUnknownHolderIsASubstitute(t *testing.T) {
	holders := Holders([]peer.ID{1, 2, peer.None}, nil, peers("a /"))
	if _, substituted := Arrange([]peer.ID{1, 2, 3}, holders, peers("a / c")); substituted != seats.Of(1) {
		t.Errorf("got %v", seats.List[int](substituted))
	}
}

func TestPreferKeepsASeatForItsHolder(t *testing.T) {
	holders, identify := held("a b /"), peers("b x")
	for name, c := range map[string]struct {
		id         peer.ID
		free, want seats.Set
	}{
		"its own":      {1, seats.Of(0, 1, 2), seats.Of(1)},
		"nobody's":     {2, seats.Of(0, 1, 2), seats.Of(2)},
		"what is left": {2, seats.Of(0, 1), seats.Of(0, 1)},
	} {
		if got := Prefer(c.free, c.id, holders, identify); got != c.want {
			t.Errorf("%s: got %v", name, seats.List[int](got))
		}
	}
}
