package portable

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// zooListing has a date that 32 bits of seconds cannot hold.
var zooListing = replays.Listing{
	Names:  []string{"Åsa", "小明"},
	Date:   time.Date(2110, time.February, 3, 4, 5, 6, 789, time.UTC),
	Result: "Åsa wins",
	Notes:  map[string]string{"map": "savanna", "icon": "\x00\xff"},
}

// listedZoo returns the first peer's replay of a match with a message each way, whose result is known only at the end.
func listedZoo(t *testing.T) []byte {
	a := arena.New(t, 1, zooGame, arena.With(rollback.New[zoo, zooInput], rollback.Options{}), netsim.Link{Latency: 20 * time.Millisecond}, 1, 2)
	a.Input = zooBot
	var out bytes.Buffer
	first := a.Join(1, func(s *arena.Setup[zoo, zooInput]) { s.Record, s.RecordMessages = &out, true })
	second := a.Join(2)
	testkit.OK(t, first.SetListing(replays.Listing{Names: zooListing.Names}))
	a.Reach(10, 10*time.Second)
	testkit.OK(t, first.Send(session.Everyone, []byte("good luck")))
	a.Reach(20, 10*time.Second)
	testkit.OK(t, second.Send(1, []byte{0, 0xff}))
	a.Reach(40, 10*time.Second)
	testkit.OK(t, first.SetListing(zooListing))
	testkit.OK(t, first.Close())
	return out.Bytes()
}

func TestListingAndMessagesReadAlikeEverywhere(t *testing.T) {
	file := golden(t, "zoo-listed.replay", func() []byte { return listedZoo(t) })
	replay := testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))
	testkit.OK(t, replays.VerifyStrict(zooGame, replay))
	info, summary := replay.Info(), testkit.Must(replays.Peek(bytes.NewReader(file), int64(len(file))))
	if info.Format != 1 || !reflect.DeepEqual(info.Listing, zooListing) {
		t.Errorf("the replay has format %d and the listing %+v", info.Format, info.Listing)
	}
	if summary.End != info.End || !reflect.DeepEqual(summary.Listing, zooListing) {
		t.Errorf("the summary is %+v", summary)
	}

	var messages []replays.Message
	for m, err := range replays.Messages(replay, 0) {
		messages = append(messages, testkit.Must(m, err))
	}
	want := []replays.Message{
		{Tick: 10, From: 1, To: session.Everyone, FromSeat: 0, ToSeat: -1, Data: []byte("good luck")},
		{Tick: 20, From: 2, To: 1, FromSeat: 1, ToSeat: 0, Data: []byte{0, 0xff}},
	}
	if !reflect.DeepEqual(messages, want) {
		t.Errorf("the messages are %+v", messages)
	}
}

func TestReplayFromBeforeListingsHasASummary(t *testing.T) {
	file := testkit.Must(os.ReadFile(filepath.Join("testdata", "duel.replay")))
	summary := testkit.Must(replays.Peek(bytes.NewReader(file), int64(len(file))))
	if summary.Game != "duel" || summary.Duration() != time.Minute || summary.Cut || !reflect.DeepEqual(summary.Listing, replays.Listing{}) {
		t.Errorf("the summary is %+v", summary)
	}
}
