package setup_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const siteLobby = "wss://lobby.example"

func open(query, own string) setup.Settings {
	return testkit.Must(setup.ParsePage(setup.Page{Query: query, Own: own, Lobby: siteLobby}))
}

func TestAQueryTakesThePlaceOfTheFlags(t *testing.T) {
	s := open("game=hunt&seats=32&ping=150ms&mute&name=Ann+Lee&utm_source=mail&help", "")
	if s.Game != "hunt" || s.Hunters != 32 || s.Ping != 150*time.Millisecond || !s.Mute || s.Name != "Ann Lee" || !s.SkipMenu {
		t.Errorf("got %+v", s)
	}
	if s.Lobby != siteLobby || !s.FixedLobby {
		t.Errorf("the lobby is %q, and fixed is %v", s.Lobby, s.FixedLobby)
	}
}

func TestAValueCannotPassForAFlag(t *testing.T) {
	const name = "x --resume --save=/etc/passwd"
	s := open("name="+url.QueryEscape(name)+"&-save=x&save%3Dx=y&-resume", "")
	if s.Name != name || s.Resume || s.Save != "" {
		t.Errorf("got %+v", s)
	}
}

func TestABadLinkIsRefusedWithItsCause(t *testing.T) {
	for query, want := range map[string]string{
		"lobby=ws://127.0.0.1:9&join=A":    "this site uses only its own",
		"room=WAR&resume":                  "may not use your saved game",
		"server=x":                         "a ticket needs UDP",
		"identity=x":                       "the browser keeps the key",
		"replay=x":                         "cannot use files",
		"record=x":                         "cannot use files",
		"save=x":                           "cannot use files",
		"game=chess":                       `followed: game is "chess"`,
		"game=skirmish&units=99999999":     "units is 99999999",
		"join=A&room=B":                    "join leads to a room",
		"seats=many":                       `invalid value "many"`,
		"join=%zz":                         "the link is damaged",
		"name=" + strings.Repeat("x", 257): "name has 257 bytes",
	} {
		_, err := setup.ParsePage(setup.Page{Query: query, Lobby: siteLobby})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "--") {
			t.Errorf("%.40s: got %v, want %q and no flag", query, err, want)
		}
	}
}

func TestALinkLeadsToTheRoomAndOnlyAReloadKeepsThePlayersOwn(t *testing.T) {
	ann := open("name=Ann&relay-only&latency=50ms", "")
	place := setup.Place{Code: "K7QD", Spectating: true}
	link := ann.LinkQuery(place)
	if link != "join=K7QD" {
		t.Errorf("the link is %q", link)
	}
	want := ann
	want.Join, want.Spectate = "K7QD", true
	if got := open(link, ann.OwnQuery(place)); got != want {
		t.Errorf("a reload gives %+v, want %+v", got, want)
	}
	if got := open(ann.LinkQuery(setup.Place{}), ann.OwnQuery(setup.Place{})); got != ann {
		t.Errorf("a reload after leaving gives %+v, want %+v", got, ann)
	}
}

func TestTheLinkOfASiteWithNoLobbyNamesOne(t *testing.T) {
	first := testkit.Must(setup.ParsePage(setup.Page{Query: "lobby=wss://other.example&game=skirmish&seats=3&units=9&room=WAR"}))
	link := first.LinkQuery(setup.Place{Code: "WAR", Direct: true})
	second := testkit.Must(setup.ParsePage(setup.Page{Query: link}))
	if second != first || second.Lobby != "wss://other.example" || second.FixedLobby {
		t.Errorf("%s gives %+v, want %+v", link, second, first)
	}
}
