package recorder

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

const (
	mapSize = 2 << 20
	// frameLimit is the most that a frame may write: its share, and the piece that begins a keyframe.
	frameLimit = (piecesPerFrame+1)*replayfile.PartSize + 4<<10
)

// taping is a match on a map of noise that is being recorded.
type taping struct {
	*Recorder[largemap.Paged, largemap.Input]
	game kernel.Game[largemap.Paged, largemap.Input]
	sim  *kernel.Sim[largemap.Paged, largemap.Input]
	file bytes.Buffer
	held *HeldWriter
}

// tape begins a recording after some ticks. The game has ten ticks a second.
func tape(size, after int, meta Meta, held bool) *taping {
	m := &taping{game: largemap.PagedGame(size)}
	m.game.TickRate = 10
	m.sim = testkit.Must(kernel.New(m.game, kernel.Match{Seats: 1}))
	for range after {
		m.sim.Step(nil)
	}
	m.held = NewHeldWriter(&m.file)
	if !held {
		m.held.Release()
	}
	m.Recorder = testkit.Must(New(m.held, m.game, m.sim, meta))
	return m
}

func (m *taping) tick() {
	m.sim.Step(nil)
	testkit.Must(0, m.Tick([][]byte{{0}}, m.sim, m.sim.Hash()))
}

func (m *taping) repair() {
	m.SetFresh(seats.Of(0))
	m.sim.Step(nil)
	*m.sim.State().Cells.Edit(0)++
	testkit.Must(0, m.Repair([][]byte{{0}}, m.sim, m.sim.Hash()))
}

// frame runs what a frame does and then Work, and fails if the two write more than a limit.
func (m *taping) frame(t *testing.T, limit int, do func()) {
	t.Helper()
	before := m.file.Len()
	do()
	testkit.OK(t, m.Work())
	if written := m.file.Len() - before; written > limit {
		t.Fatalf("the frame of tick %d wrote %d bytes", m.sim.Tick(), written)
	}
}

// verified opens the file as it stands, and checks that it holds every tick.
func (m *taping) verified(t *testing.T) *replayfile.File {
	t.Helper()
	r := testkit.Must(replays.Open(bytes.NewReader(m.file.Bytes()), int64(m.file.Len())))
	testkit.OK(t, replays.Verify(m.game, r))
	if r.End() != m.sim.Tick() {
		t.Fatalf("the file ends at tick %d of %d", r.End(), m.sim.Tick())
	}
	return replayfile.Of(r)
}

func TestPacedFramesWriteABoundedShare(t *testing.T) {
	m := tape(mapSize, 1, Meta{Paced: true, Keyframes: 2 * time.Second}, false)
	if m.file.Len() > 1000 {
		t.Fatalf("New wrote %d bytes", m.file.Len())
	}
	for tick := 1; tick < 90; tick++ {
		// The first repair comes during the first keyframe, and the second while a later one is spread.
		if tick == 3 || tick == 26 {
			m.frame(t, frameLimit, m.repair)
		} else {
			m.frame(t, frameLimit, m.tick)
		}
	}
	testkit.OK(t, m.Close())
	if file := m.verified(t); file.Keyframes != 7 {
		t.Errorf("there are %d keyframes", file.Keyframes)
	}
}

func TestSmallFirstKeyframeIsWrittenAtOnce(t *testing.T) {
	if file := tape(1000, 0, Meta{Paced: true}, false).verified(t); file.Keyframes != 1 {
		t.Error("there is no keyframe")
	}
}

func TestReleaseIsSpreadOverFrames(t *testing.T) {
	m := tape(mapSize, 1, Meta{Paced: true}, true)
	for range 10 {
		m.frame(t, 0, m.tick)
	}
	m.held.Release()
	for range 6 {
		m.frame(t, 2*frameLimit, func() { testkit.OK(t, m.Flush()) })
	}
	m.verified(t)
}

func TestCloseFaultAndEvidenceLeaveNothingWaiting(t *testing.T) {
	for name, finish := range map[string]func(*taping) error{
		"Close":    (*taping).Close,
		"Fault":    func(m *taping) error { return m.Fault(m.sim.Tick(), seats.Of(0), [][]byte{{0}}, "boom") },
		"Evidence": func(m *taping) error { return m.Evidence(testkit.Must(m.sim.MarshalBinary())) },
	} {
		t.Run(name, func(t *testing.T) {
			m := tape(mapSize, 1, Meta{Paced: true}, true)
			for range 6 {
				m.frame(t, 0, m.tick)
			}
			m.held.Release()
			testkit.OK(t, finish(m))
			m.verified(t)
		})
	}
}

func TestQueueIsBoundedWithoutWork(t *testing.T) {
	m := tape(300<<10, 1, Meta{Paced: true}, false)
	for range 10 {
		m.repair()
		if m.out.queuedKeyframes > maxQueuedKeyframes {
			t.Fatalf("%d keyframes wait", m.out.queuedKeyframes)
		}
	}
	unknown := replayfile.Label{Kind: 'x'}
	for range 40 {
		testkit.OK(t, m.out.add(unknown, make([]byte, 1<<20)))
		if m.out.queuedBytes > maxQueuedBytes {
			t.Fatalf("%d bytes wait", m.out.queuedBytes)
		}
	}
	testkit.OK(t, m.Close())
	m.verified(t)
}

func TestIdleWorkAllocatesNothing(t *testing.T) {
	m := tape(1000, 0, Meta{Paced: true}, false)
	if n := testing.AllocsPerRun(10, func() { _ = m.Work() }); n > 0 {
		t.Errorf("Work made %v allocations", n)
	}
}

func TestFailureDuringWorkStopsTheRecording(t *testing.T) {
	var d disk
	g := largemap.PagedGame(mapSize)
	r := testkit.Must(New(&d, g, testkit.Must(kernel.New(g, kernel.Match{Seats: 1})), Meta{Paced: true, Keyframes: time.Second}))
	d.err = errors.New("disk full")
	if !errors.Is(r.Work(), d.err) || !errors.Is(r.Close(), d.err) {
		t.Error("the failure was lost")
	}
}

func TestPolicyDecidesTheKeyframesAndTheFormat(t *testing.T) {
	for name, c := range map[string]struct {
		size, after int
		interval    time.Duration
		keyframes   int64
		bare        bool
	}{
		"small":                  {size: 1000, keyframes: 5},
		"three fit":              {size: 300 << 10, keyframes: 3},
		"none fits":              {size: mapSize, bare: true},
		"none fits, and resumed": {size: mapSize, after: 1, keyframes: 1},
		"exact":                  {size: 300 << 10, interval: 4 * time.Second, keyframes: 11},
		"shorter than a tick":    {size: 1000, interval: 1, keyframes: 401},
		"the longest":            {size: 1000, interval: 1<<63 - 1, keyframes: 1},
		"inputs only":            {size: 1000, interval: -1, bare: true},
		"inputs only, resumed":   {size: 1000, after: 1, interval: -1, keyframes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := tape(c.size, c.after, Meta{Keyframes: c.interval}, false)
			for range 400 {
				m.tick()
			}
			testkit.OK(t, m.Close())
			if file := m.verified(t); file.Keyframes != c.keyframes || file.Header.Bare != c.bare {
				t.Errorf("there are %d keyframes in format %d", file.Keyframes, file.Header.Format())
			}
		})
	}
}

func TestKeyframeCountsByItsPackedSize(t *testing.T) {
	m := tape(mapSize, 0, Meta{}, false)
	// The map loses its noise after a keyframe was refused.
	m.sim.State().Cells.Resize(0)
	m.sim.State().Cells.Resize(mapSize / 4)
	for range 100 * (passesAfterRefusal + 1) {
		m.tick()
	}
	testkit.OK(t, m.Close())
	if spent := m.out.spent.keyframes; spent == 0 || spent > allowance {
		t.Errorf("keyframes took %d bytes", spent)
	}
}
