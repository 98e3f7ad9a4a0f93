package timeline_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/replays"
)

func open(file *bytes.Buffer) *replays.Replay {
	return testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func (m *match) write(from, end int64) {
	for tick := from; tick < end; tick++ {
		m.Write(tick, m.hash(tick+1), false)
	}
}

func TestLaggingRecordingVerifiesEvenAtTheMemoryCap(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		var file bytes.Buffer
		c.Record = &file
		c.Lagging = true
		c.MaxMemory = 4 * stateSize
		m := newMatch(spell, c)
		m.StartRecording(nil, false)
		m.play(slices.Repeat([]uint8{1, 2, 3}, 40)...)
		m.write(0, 120)
		m.StopRecording(nil)
		testkit.OK(t, m.RecordErr())
		replay := open(&file)
		testkit.OK(t, replays.Verify(spell, replay))
		if replay.End() != 120 || replay.Info().Cut {
			t.Errorf("the replay is %+v", replay.Info())
		}
	})
}

func TestRepairedTickIsRecordedWithTheLoadedState(t *testing.T) {
	eachWayOfSaving(t, func(t *testing.T, c config) {
		var file bytes.Buffer
		c.Record = &file
		c.Lagging = true
		m := newMatch(spell, c)
		m.StartRecording(nil, false)
		m.play(1, 2)
		m.write(0, 1)
		repaired := plainRun(1, 7)
		testkit.OK(t, m.Load(testkit.Must(repaired.MarshalBinary()), 2, repaired.Hash()))
		m.Write(1, repaired.Hash(), true)
		m.play(3)
		m.write(2, 3)
		m.StopRecording(nil)
		replay := open(&file)
		testkit.OK(t, replays.Verify(spell, replay))
		if info := replay.Info(); info.RepairCount != 1 || info.Hash != plainRun(1, 7, 3).Hash() {
			t.Errorf("the replay is %+v", info)
		}
	})
}

func TestHeldRecordingMayStartAgain(t *testing.T) {
	var file bytes.Buffer
	m := newMatch(spell, config{Record: &file})
	m.StartRecording(nil, true)
	m.play(1, 2)
	m.write(0, 2)
	m.Flush()
	if !m.RecordingHeld() || file.Len() > 0 {
		t.Fatalf("%d bytes got through", file.Len())
	}
	m.StartRecording(nil, true)
	m.ReleaseRecording()
	if start := open(&file).Start(); start != 2 || m.RecordingHeld() {
		t.Errorf("the released replay starts at tick %d", start)
	}
}

func TestFailedWriteStopsTheRecordingAndNotTheMatch(t *testing.T) {
	_, closed := io.Pipe()
	testkit.OK(t, closed.Close())
	m := newMatch(spell, config{Record: closed})
	if m.StartRecording(nil, false) {
		t.Error("the recording started")
	}
	m.play(1, 2)
	m.write(0, 2)
	if !errors.Is(m.RecordErr(), io.ErrClosedPipe) || m.State().Digits != 12 {
		t.Errorf("the error is %v and the state %d", m.RecordErr(), m.State().Digits)
	}
}

func TestFaultRecordsTheWayToAPanic(t *testing.T) {
	var file bytes.Buffer
	m := newMatch(spell, config{Record: &file})
	m.StartRecording(nil, false)
	m.play(1)
	m.write(0, 1)
	m.receive(2, boomInput)
	func() {
		defer func() { _ = recover() }()
		m.advanceTo(3)
	}()
	if !m.Head().Running {
		t.Error("the panic is not put down to the game's rules")
	}
	tick, inputs := m.Fault(1, "boom")
	if tick != 2 || inputs != "[8]" {
		t.Errorf("the fault is on tick %d with the inputs %s", tick, inputs)
	}
	testkit.WantError(t, replays.Verify(spell, open(&file)), "panicked on tick 2: boom")
}
