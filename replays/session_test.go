package replays_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// live plays a local match, in virtual time, until a tick is confirmed. It leaves the session open.
func live(g kernel.Game[state, uint16], resume []byte, file io.Writer, until kernel.Tick) *session.Session[state, uint16] {
	s := testkit.Must(rollback.New(g, session.Config[state, uint16]{
		Match: kernel.Match{Seats: 2}, Resume: resume, Record: file,
		Input: func(seat kernel.Seat, t kernel.Tick) uint16 { return uint16(t)/3 + uint16(seat) },
	}, rollback.Options{}))
	for now := time.Unix(1, 0); s.Confirmed() < until; now = now.Add(time.Second / time.Duration(g.TickRate)) {
		testkit.Must(0, s.Update(now))
	}
	return s
}

func TestResumeFromEveryTick(t *testing.T) {
	g := newGame(4, 3, func(_ *state, f *kernel.Frame[uint16]) {
		if f.Tick == 89 {
			f.End()
		}
	})
	var first bytes.Buffer
	testkit.Must(0, live(g, nil, &first, 90).Close())
	whole := testkit.Must(open(first.Bytes()))
	p := testkit.Must(replays.NewPlayer(g, whole))
	for tick := whole.End() - 1; tick >= 0; tick-- {
		testkit.Must(0, p.Seek(tick))
		var second bytes.Buffer
		testkit.Must(0, live(g, testkit.Must(p.Snapshot()), &second, 90).Close())
		r := testkit.Must(open(second.Bytes()))
		if err := replays.Verify(g, r); err != nil || r.Start() != tick || r.Info().Hash != whole.Info().Hash {
			t.Fatalf("the match resumed from tick %d is %+v: %v", tick, r.Info(), err)
		}
	}
}

func TestKilledProcessLosesAtMostASecond(t *testing.T) {
	g := newGame(60, 40, nil)
	if path := os.Getenv("ISOTICK_VICTIM"); path != "" {
		var until kernel.Tick
		testkit.Must(fmt.Scan(&until))
		// The buffer would hold the whole match, if the session did not flush it.
		fmt.Println(int64(live(g, nil, bufio.NewWriterSize(testkit.Must(os.Create(path)), 1<<20), until).Confirmed()))
		_, _ = fmt.Scan(&until) // waits to be killed
		return
	}
	for _, until := range []int{1, 119, 601, 1259} {
		path := filepath.Join(t.TempDir(), "killed.replay")
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), "ISOTICK_VICTIM="+path)
		in, out := testkit.Must(victim.StdinPipe()), testkit.Must(victim.StdoutPipe())
		if err := victim.Start(); err != nil {
			t.Skipf("this platform cannot start the test again: %v", err)
		}
		var confirmed kernel.Tick
		testkit.Must(fmt.Fprintln(in, until))
		testkit.Must(fmt.Fscan(out, &confirmed))
		testkit.Must(0, victim.Process.Kill())
		if victim.Wait() == nil {
			t.Fatal("the process ended by itself")
		}
		r := testkit.Must(open(testkit.Must(os.ReadFile(path))))
		if err := replays.Verify(g, r); err != nil || !r.Info().Cut || confirmed-r.End() > 60 {
			t.Errorf("%d of %d ticks survive: %v", r.End(), confirmed, err)
		}
	}
}
