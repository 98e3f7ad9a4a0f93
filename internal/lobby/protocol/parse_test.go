package protocol_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	long := strings.Repeat("A", 500)
	join := func(fields string) string { return `{"join":{"protocol":1,"game":"duel",` + fields + `}}` }
	for request, want := range map[string]string{
		`{"ready":true,"chat":"hi"}`:                  "exactly one field",
		`{"chat":"` + long + `"}`:                     "line of chat must be up to 400 bytes",
		`{"chat":"a\u202eb"}`:                         "without control characters",
		`{"data":"` + long + `"}`:                     "data is 375 bytes and the limit is 256",
		`{"sit":[1,1]}`:                               "name one twice",
		`{"sit":[0,1,2,3,4,5,6,7,8]}`:                 "up to 8 seats",
		`{"mark":{"kind":9}}`:                         "no kind of seat",
		`{"listing":{"tags":{"a":"\n"}}}`:             "value of a tag",
		`{"list":{"game":"duel","limit":101}}`:        "1 to 100 rooms",
		`{"worker":{"games":[{"netcode":"hosted"}]}}`: "capacity",
		join(`"netcode":"ggpo"`):                      "is no netcode",
		join(`"netcode":"rollback","seats":9`):        "rollback room has 1 to 8 seats, not 9",
		join(`"dedicated":true`):                      "needs the netcode hosted or replica",
		join(`"players":3,"quick":{}`):                "3 players do not fit",
		join(`"password":"x","quick":{}`):             "no password",
		join(`"return":true`):                         "give its code",
		join(`"room":"A","serve":{"address":"x"}`):    "not HOST:PORT",
	} {
		_, err := protocol.ParseRequest([]byte(request))
		if err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("%.60s gives %v, want %q", request, err, want)
		}
	}
}

func TestAnyTextCanBeMadeDisplayable(t *testing.T) {
	for _, text := range []string{"", "a\x1b[2J\nb", "\xff\xfe", strings.Repeat("é", 100), "\u202e"} {
		if err := protocol.CheckText("text", protocol.Displayable(text, 63), 63); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// TestTheLargestRoomFitsInOneMessage fills every field with what JSON makes longest.
func TestTheLargestRoomFitsInOneMessage(t *testing.T) {
	const spectators = 256
	text := strings.Repeat("<", protocol.MaxText)
	room := protocol.Room{Settings: protocol.Settings{Options: make([]byte, protocol.MaxOptions), Bans: make([]identity.Fingerprint, protocol.MaxBans)}}
	member := protocol.Member{Seats: []int{199}, Data: make([]byte, protocol.MaxData)}
	member.Name, member.Account.ID, member.Match = text, text, 1<<63
	for range protocol.MaxSeats + spectators {
		room.Members = append(room.Members, member)
	}
	// A record in NATS has the lineup beside the room.
	room.Seats = protocol.MaxSeats
	for i := range protocol.MaxSeats {
		room.Members[i].Seats = []int{i}
	}
	size := len(testkit.Must(json.Marshal(room))) + len(testkit.Must(json.Marshal(room.Lineup())))
	if size > protocol.MaxEvent {
		t.Errorf("it takes %d bytes", size)
	}
}
