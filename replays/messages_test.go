package replays_test

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// chatOn returns the messages of a tick: none, one or two.
func chatOn(tick kernel.Tick) (messages []replays.Message) {
	if tick%3 == 0 {
		messages = append(messages, replays.Message{Tick: tick, From: 1, To: peer.None, FromSeat: 0, ToSeat: -1, Data: fmt.Append(nil, "ping ", tick)})
	}
	if tick%4 == 0 {
		messages = append(messages, replays.Message{Tick: tick, From: 65535, To: 2, FromSeat: -1, ToSeat: 1, Data: []byte{}})
	}
	return messages
}

// chatFrom returns the messages from one tick to before another.
func chatFrom(from, to kernel.Tick) (messages []replays.Message) {
	for tick := from; tick < to; tick++ {
		messages = append(messages, chatOn(tick)...)
	}
	return messages
}

func messagesOf(r *replays.Replay, from kernel.Tick) (messages []replays.Message) {
	for m, err := range replays.Messages(r, from) {
		messages = append(messages, testkit.Must(m, err))
	}
	return messages
}

// chatty records the messages of chatOn, each so many ticks before its own tick is confirmed.
func chatty(g kernel.Game[state, uint16], ticks, predicted kernel.Tick) []byte {
	next := kernel.Tick(0)
	return recordWith(g, recorder.Meta{}, ticks, func(rec *recording[uint16], tick kernel.Tick) {
		for ; next <= min(tick+predicted, ticks); next++ {
			for _, m := range chatOn(next) {
				testkit.Must(0, rec.Message(replayfile.Message(m)))
			}
		}
	}).finish()
}

func TestMessagesAreReadFromAnyTick(t *testing.T) {
	for name, c := range map[string]struct{ ticks, predicted, stride kernel.Tick }{
		"confirmed at once":      {60, 0, 1},
		"ahead of their ticks":   {60, 9, 1},
		"more chunks than index": {6000, 3, 499},
	} {
		r := testkit.Must(open(chatty(newGame(2, 0, nil), c.ticks, c.predicted)))
		for from := kernel.Tick(0); from <= c.ticks; from += c.stride {
			if got := messagesOf(r, from); !reflect.DeepEqual(got, chatFrom(from, c.ticks+1)) {
				t.Fatalf("%s: from tick %d there are %d messages", name, from, len(got))
			}
		}
		for _, err := range replays.Messages(r, c.ticks+1) {
			testkit.WantError(t, err, "no tick")
		}
	}
}

func TestPlayerHandsOutEachMessageOnItsTick(t *testing.T) {
	g := newGame(60, 0, nil)
	for _, predicted := range []kernel.Tick{0, 9} {
		v := watch(t, g, chatty(g, 300, predicted))
		unread := kernel.Tick(0)
		check := func() {
			t.Helper()
			if want := chatFrom(unread, v.Tick()+1); !reflect.DeepEqual(v.Messages(), want) {
				t.Fatalf("on tick %d the messages are %v, want %v", v.Tick(), v.Messages(), want)
			}
			unread = v.Tick() + 1
		}
		for _, seek := range []func(kernel.Tick) error{v.Seek, func(t kernel.Tick) error { return seekInUnits(v.Player, t) }} {
			for i := 0; !v.Done(); i++ {
				v.frame(time.Duration(i%7) * 10 * time.Millisecond)
				check()
				if i%10 == 0 && !v.Done() {
					testkit.OK(t, v.Step())
					check()
				}
			}
			testkit.OK(t, seek(120))
			if len(v.Messages()) > 0 {
				t.Errorf("a seek gives %v", v.Messages())
			}
			unread = 120
			v.frame(0)
			check()
		}
	}
}

func TestMessagesPastTheLastTickComeAtTheEnd(t *testing.T) {
	g := newGame(60, 0, nil)
	v := watch(t, g, recordWith(g, recorder.Meta{}, 5, func(rec *recording[uint16], tick kernel.Tick) {
		if tick == 5 {
			testkit.Must(0, rec.Message(replayfile.Message{Tick: 12, Data: []byte("good game")}))
			testkit.Must(0, rec.Message(replayfile.Message{Tick: 2, Data: []byte("after a rewind")}))
		}
	}).finish())
	v.frame(0)
	v.frame(100 * time.Millisecond)
	if m := v.Messages(); len(m) != 2 || m[0].Tick != 5 || string(m[1].Data) != "after a rewind" {
		t.Errorf("the last frame has the messages %v", m)
	}
}

func TestFloodOfMessagesIsBounded(t *testing.T) {
	const large, small = 1030, 10_000
	g := newGame(60, 0, nil)
	data := bytes.Repeat([]byte{7}, replayfile.MaxMessageData)
	file := recordWith(g, recorder.Meta{}, 0, func(rec *recording[uint16], _ kernel.Tick) {
		for range large {
			testkit.Must(0, rec.Message(replayfile.Message{From: 1, Data: data}))
		}
		for range small {
			testkit.Must(0, rec.Message(replayfile.Message{From: 2}))
		}
	}).finish()
	v := watch(t, g, file)
	const fit = 1023 // in 16 MiB
	if i := v.Info(); i.MessageCount != fit+small || i.MessagesLeftOut != large-fit {
		t.Errorf("%d messages are kept and %d left out", i.MessageCount, i.MessagesLeftOut)
	}
	count := 0
	for range 25 {
		v.frame(frameAt60)
		size := 0
		for _, m := range v.Messages() {
			size += len(m.Data)
		}
		if size > 1<<20 || len(v.Messages()) > 4096 {
			t.Fatalf("one frame has %d messages of %d bytes", len(v.Messages()), size)
		}
		count += len(v.Messages())
	}
	if count != fit+small {
		t.Errorf("the player gave %d messages", count)
	}
}

func TestPlayerLooksNoFurtherForMessagesThanItHasPlayed(t *testing.T) {
	g := newGame(1, 0, nil)
	file := recordWith(g, recorder.Meta{}, 5000, func(rec *recording[uint16], tick kernel.Tick) {
		if tick%5000 == 0 {
			testkit.Must(0, rec.Message(replayfile.Message{Tick: tick}))
		}
	}).finish()
	m := &meter{ReaderAt: bytes.NewReader(file)}
	p := testkit.Must(replays.NewPlayer(g, testkit.Must(replays.Open(m, int64(len(file))))))
	m.bytes = 0
	testkit.OK(t, p.Step())
	if m.bytes > 16<<10 || len(p.Messages()) != 1 {
		t.Errorf("one step read %d bytes and gave %v", m.bytes, p.Messages())
	}
}
