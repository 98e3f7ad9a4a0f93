package portable

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// golden reads a committed file. It makes a missing one only when asked, and only on amd64.
func golden(t *testing.T, name string, record func() []byte) []byte {
	t.Helper()
	path := filepath.Join("testdata", name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("ISOTICK_RECORD") == "1" && runtime.GOARCH == "amd64" {
		data = record()
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		t.Fatalf("%v; ISOTICK_RECORD=1 records a missing file, on amd64", err)
	}
	return data
}

func play[S, I any](g kernel.Game[S, I], m kernel.Match, ticks kernel.Tick, bot func(*S, kernel.Seat, kernel.Tick) I) []byte {
	var out bytes.Buffer
	var s *session.Session[S, I]
	s = testkit.Must(rollback.New(g, session.Config[S, I]{
		Match: m, Record: &out,
		Ready: func(_ kernel.Seat, t kernel.Tick) bool { return t < ticks },
		Input: func(seat kernel.Seat, t kernel.Tick) I { return bot(s.State(), seat, t) },
	}, rollback.Options{}))
	for now := time.Unix(1, 0); !s.Done() && s.Confirmed() < ticks; now = now.Add(time.Second / time.Duration(g.TickRate)) {
		testkit.Must(0, s.Update(now))
	}
	testkit.Must(0, s.Close())
	return out.Bytes()
}

const badTick = 30

// zooDesync returns the capture of a match whose second peer changes five fields on the bad tick.
func zooDesync(t *testing.T) []byte {
	a := arena.New(t, 1, zooGame, arena.With(rollback.New[zoo, zooInput], rollback.Options{}), netsim.Link{Latency: 150 * time.Millisecond}, 1, 2)
	a.Input = zooBot
	first := a.Join(1)
	a.Join(2, func(s *arena.Setup[zoo, zooInput]) {
		s.Game.Step = func(z *zoo, f *kernel.Frame[zooInput]) {
			zooGame.Step(z, f)
			if f.Tick == badTick {
				z.Int = -7
				z.Padded[1].D = -300
				z.Angles[0] = fixed.Q16(3 << 15)
				z.ByName["stray"] = 1
				z.Dense[0].B++
			}
		}
	})
	a.Until(20*time.Second, func(p *arena.Peer[zoo, zooInput]) bool { return p.Err != nil })
	e, ok := errors.AsType[*session.DesyncError](first.Err)
	if !ok {
		t.Fatal(first.Err)
	}
	var out bytes.Buffer
	testkit.Must(e.Capture.WriteTo(&out))
	return out.Bytes()
}
