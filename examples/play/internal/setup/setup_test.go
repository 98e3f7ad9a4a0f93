package setup

import (
	"io"
	"strings"
	"testing"

	"github.com/isotick/isotick/peer/quicnet"
)

func TestFlagsSkipTheMenu(t *testing.T) {
	for args, want := range map[string]struct {
		game string
		mode Mode
		skip bool
	}{
		"--mute":                  {"duel", Bot, false},
		"--game skirmish":         {"skirmish", Bot, true},
		"--game hunt --seats 200": {"hunt", Bot, true},
		"--mode local":            {"duel", Local, true},
		"--mode training":         {"duel", Training, true},
		"--resume":                {"skirmish", Bot, true},
		"--resume --room A":       {"skirmish", Online, true},
		"--latency 50ms":          {"duel", Bot, false},
		"--room K7QD":             {"duel", Online, true},
	} {
		s, err := Parse(strings.Fields(args), io.Discard)
		asWanted := s.Game == want.game && s.Mode == want.mode && s.SkipMenu == want.skip
		if err != nil || !asWanted {
			t.Errorf("%s: got %+v, %v", args, s, err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"--game chess":                    "use duel or skirmish",
		"--game skirmish --mode local":    "[bot online]",
		"--room A --mode bot":             "--room is for playing online",
		"--game skirmish --mode training": "[bot online]",
		"--resume --game duel":            "--resume is for skirmish",
		"--room A --latency -1ms":         "--latency is -1ms",
		"--room A --jitter 3s":            "--jitter is 3s",
		"--room A --loss 5":               "such as 0.05",
		"--room A --loss NaN":             "such as 0.05",
		"--mode bot --loss 0.1":           "for playing online",
		"--seats 17":                      "use 2 to 16",
		"--game brawl --seats 5":          "use 2 to 4",
		"--game hunt --seats 201":         "use 2 to 200",
		"--game hunt --room A":            "[bot]",
		"--ping -1ms":                     "--ping is -1ms",
		"--units -1":                      "--units is -1",
		"--server isotick-host://cut":     "cut short",
		"--server x --room A":             "leave out",
		"--rooms --room A":                "--rooms lets you choose",
		"--spectate":                      "add --server",
		"--colour red":                    "--help",
		"a.replay":                        "use --replay",
	} {
		if _, err := Parse(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestTicketIsReadAndNeverQuoted(t *testing.T) {
	server := quicnet.Server{ID: 1, Fingerprint: quicnet.Fingerprint{1}, Address: "127.0.0.1:7790"}
	text, err := quicnet.Ticket{Game: "turf", Token: "secret", Servers: []quicnet.Server{server}}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if s, err := Parse([]string{"--server", text}, io.Discard); err != nil || s.Ticket.Game != "turf" || s.Ticket.Token != "secret" {
		t.Errorf("got %+v, %v", s, err)
	}
	if _, err := Parse([]string{text}, io.Discard); err == nil || strings.Contains(err.Error(), "isotick-host") {
		t.Errorf("without --server: %v", err)
	}
}
