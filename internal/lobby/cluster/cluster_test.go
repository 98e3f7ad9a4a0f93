package cluster

import (
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// ear remembers what comes through a pipe.
type ear struct {
	mu     sync.Mutex
	heard  []string
	closed bool
	last   string
}

func (e *ear) Receive(message []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heard = append(e.heard, string(message))
}

func (e *ear) Closed(last []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed, e.last = true, string(last)
}

func (e *ear) awaitEnd(t *testing.T) {
	t.Helper()
	testkit.Eventually(t, "the end of the pipe", func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return e.closed
	})
}

// host accepts the pipes whose hello is "hello".
type host struct{ ear }

func (*host) Advert() []byte         { return nil }
func (*host) Answer(q []byte) []byte { return q }
func (*host) Regained()              {}

func (h *host) Accept(_ *Pipe, hello []byte) Receiver {
	if string(hello) != "hello" {
		return nil
	}
	return &h.ear
}

func pair(t *testing.T) (a, b *Node, atB *host) {
	t.Parallel()
	config := Config{URL: natstest.Start(t, 1).URL(), Name: "test", Log: slog.New(slog.DiscardHandler)}
	start := func(h Handler) *Node {
		n := testkit.Must(Connect(t.Context(), config))
		t.Cleanup(func() { n.Close(t.Context()) })
		testkit.OK(t, n.Start(h))
		return n
	}
	atB = new(host)
	return start(new(host)), start(atB), atB
}

func TestAPipeKeepsItsOrderAndItsLastWord(t *testing.T) {
	a, b, atB := pair(t)
	if _, err := a.Dial(t.Context(), b.ID, []byte("boo"), new(ear)); !errors.Is(err, ErrRefused) {
		t.Errorf("a pipe that is not wanted gives %v", err)
	}
	pipe := testkit.Must(a.Dial(t.Context(), b.ID, []byte("hello"), new(ear)))
	for i := range 1000 {
		pipe.Send([]byte(strconv.Itoa(i)))
	}
	pipe.Close([]byte("bye"))
	atB.awaitEnd(t)
	for i, message := range atB.heard {
		if message != strconv.Itoa(i) {
			t.Fatalf("message %d is %s", i, message)
		}
	}
	if len(atB.heard) != 1000 || atB.last != "bye" {
		t.Errorf("%d messages came, and then %q", len(atB.heard), atB.last)
	}
}

func TestALostFrameBreaksThePipeAtBothEnds(t *testing.T) {
	a, b, atB := pair(t)
	atA := new(ear)
	pipe := testkit.Must(a.Dial(t.Context(), b.ID, []byte("hello"), atA))
	pipe.other.sending.Lock()
	pipe.other.sent++
	pipe.other.sending.Unlock()
	pipe.Send([]byte("after the gap"))
	atB.awaitEnd(t)
	atA.awaitEnd(t)
	if len(atB.heard) > 0 {
		t.Errorf("%q came", atB.heard)
	}
}

func TestANodeThatDiesLosesItsPipesAndItsLease(t *testing.T) {
	a, b, _ := pair(t)
	atA := new(ear)
	testkit.Must(a.Dial(t.Context(), b.ID, []byte("hello"), atA))
	if !testkit.Must(a.Alive(t.Context(), b.ID)) {
		t.Error("it has no lease while it lives")
	}
	b.conn.Close()
	if _, err := a.Dial(t.Context(), b.ID, []byte("hello"), new(ear)); !errors.Is(err, ErrSilent) {
		t.Errorf("a new pipe gives %v", err)
	}
	atA.awaitEnd(t)
	testkit.Eventually(t, "the end of the lease", func() bool { return !testkit.Must(a.Alive(t.Context(), b.ID)) })
}

func TestOfTwoWritesOverOneRevisionTheSecondFails(t *testing.T) {
	a, b, _ := pair(t)
	var revision uint64
	for range 2 {
		next := testkit.Must(a.Put(t.Context(), "room.A", Record{Home: a.ID, Data: []byte("a"), Revision: revision}))
		if _, err := b.Put(t.Context(), "room.A", Record{Home: b.ID, Revision: revision}); !errors.Is(err, ErrChanged) {
			t.Errorf("over revision %d: %v", revision, err)
		}
		revision = next
	}
	if got := testkit.Must(b.Get(t.Context(), "room.A")); got.Home != a.ID || string(got.Data) != "a" || got.Revision != revision {
		t.Errorf("the record is %+v", got)
	}
}
