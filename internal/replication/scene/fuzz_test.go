package scene_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/delta/deltatest"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// stepOdd moves, adds and removes units, and panics on a state that no server has.
func stepOdd(s *odd, f *kernel.Frame[noInput]) {
	for id, u := range s.Units[0].All() {
		u.Depth += 1 << 14
		u.route = append(u.route, 1)
		s.hidden.Teams[u.Seat].Score++
		if len(u.route) > 9 {
			s.Units[0].Remove(id)
		}
	}
	if seat := int8(f.Tick / 2 % seatCount); f.Tick%2 == 0 {
		s.Units[0].Add(unit{Seat: seat, Aim: 8})
		kernel.Emit(f, ping{Seat: kernel.Seat(seat), Note: "added"})
	}
	s.hidden.Queue = make([]string, f.Tick/5%4)
}

// auditor draws whatever it is sent, and checks what a game relies on.
type auditor struct {
	*viewer[odd]
	t       *testing.T
	entered map[uint64]bool
}

func newAuditor(t *testing.T, seat int) *auditor {
	a := &auditor{viewer: newViewer(seat, rules[odd]{init: initOdd, step: stepOdd}), t: t, entered: map[uint64]bool{}}
	for _, table := range a.layout.Tables {
		table.MaxSlots = min(table.MaxSlots, 1000) // The true limit allows states that take a second to copy.
	}
	return a
}

func (a *auditor) receive(packet []byte) {
	header := delta.NewReader(packet)
	_, _ = a.Receive(packet, delta.ReadHeader(&header).Sequence == 0) // A packet may be refused.
}

func (a *auditor) frame(f scene.Frame) {
	a.Pass(f.Elapsed)
	a.Draw(&f)
	drawn := auditTable(a, &a.drawn.Units[0]) + auditTable(a, &a.drawn.Units[1]) + auditTable(a, &a.drawn.Numbers) + auditTable(a, &a.drawn.Paths)
	if drawn != len(a.entered) {
		a.t.Fatalf("%d entities are drawn, and the changes add up to %d", drawn, len(a.entered))
	}
	if string(a.drawn.Chart) != "chart" || a.drawn.hidden.Teams[1].Colour != 2 || a.drawn.Cells[69].Terrain != 4 {
		a.t.Fatal("the const data has changed")
	}
	a.Lag(kernel.Tick(f.Target))
	a.journal.Clear()
}

// auditTable checks that entries and exits alternate, and returns how many entities a table draws.
func auditTable[T any](a *auditor, entities *kernel.Table[T]) (count int) {
	table := a.TableAt(plan.AddressOf(entities))
	a.Ages(table.Index)
	for _, c := range table.Changes {
		enters := c.Kind == scene.Entered
		if a.entered[c.Key] == enters || enters && entities.Get(c.ID) == nil {
			a.t.Fatalf("the change %+v is out of turn", c)
		}
		a.entered[c.Key] = true
		if !enters {
			delete(a.entered, c.Key)
		}
	}
	for id := range entities.All() {
		count++
		if !a.entered[table.Key(id)] {
			a.t.Fatalf("%v is drawn, and has not entered", id)
		}
	}
	if count != entities.Len() {
		a.t.Fatalf("a table of %d has the length %d", count, entities.Len())
	}
	return count
}

func addScripts(f *testing.F, count uint64, length int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testkit.SeedCount(count, 100*count) {
		script := make([]byte, random.IntN(length))
		for i := range script {
			script[i] = byte(random.IntN(256))
		}
		f.Add(script)
	}
}

// FuzzDamagedPackets changes the bytes of an honest server's packets. Each three bytes of a script say which packet, where and how.
func FuzzDamagedPackets(f *testing.F) {
	honest := newBench(f, 1, rules[odd]{init: initOdd, step: stepOdd})
	honest.state.Names = map[string]uint{"a": 1}
	honest.state.Paths.Add(make([]int8, 1500))
	honest.run(48)
	addScripts(f, 150, 24)
	f.Fuzz(func(t *testing.T, script []byte) {
		a := newAuditor(t, 1)
		for i, packet := range honest.packets {
			packet = bytes.Clone(packet)
			for edit := script; len(edit) >= 3; edit = edit[3:] {
				if int(edit[0])%len(honest.packets) == i {
					packet[int(edit[1])%len(packet)] ^= edit[2]
				}
			}
			a.receive(packet)
			a.frame(scene.Frame{Elapsed: 3 * period, Running: true, Target: int64(3*i + lead), Alpha: 0.5})
		}
	})
}

// liar writes packets that are well formed and make no sense, as a script tells it to.
type liar struct {
	*auditor
	script      []byte
	round, tick int64
	sent        []*deltatest.Sent // of units
}

// pick returns the script's next choice of so many.
func (l *liar) pick(choices int) int {
	if len(l.script) == 0 {
		return 0
	}
	choice := int(l.script[0]) % choices
	l.script = l.script[1:]
	return choice
}

func pickOf[T any](l *liar, choices ...T) T { return choices[l.pick(len(choices))] }

func (l *liar) unit() unit {
	return unit{Seat: pickOf[int8](l, 1, 1, 0, 100), Aim: pickOf[int32](l, 0, 1<<31-1, -1<<31), route: make([]int16, l.pick(10))}
}

func (l *liar) writeEntry(p *deltatest.Packet) {
	const teams, queue, units = 1, 2, 3
	handle, mode := l.pick(4), delta.Mode(l.pick(1<<delta.ModeBits))
	switch kind := l.pick(9); {
	case kind == 0:
		var root odd
		root.hidden.Queue = make([]string, l.pick(4))
		deltatest.Whole(p, 0, handle, layout.ID(0, 1), mode&^delta.Predicted, root)
	case kind == 1:
		deltatest.Whole(p, teams, handle, layout.ID(l.pick(seatCount), 1), mode, team{Plan: "a"})
	case kind == 2:
		deltatest.Whole(p, queue, handle, layout.ID(l.pick(9), 1), mode, "b")
	case kind < 5:
		p.Leave(pickOf(l, teams, queue, units, units), handle, mode == 0)
	case kind == 5 && len(l.sent) > 0:
		l.sent = append(l.sent, deltatest.Update(p, l.sent[len(l.sent)-1], l.unit()))
	default:
		p.Spawn = int64(l.pick(4))
		l.sent = append(l.sent, deltatest.Whole(p, units, handle, layout.ID(l.pick(4), pickOf[uint32](l, 1, 1, 3, 1<<32-1)), mode, l.unit()))
	}
}

func (l *liar) sendPacket() {
	l.round++
	l.tick = min(max(l.tick+pickOf[int64](l, 3, 3, 3, 1, 0, -7, 100), 0), wire.MaxTick)
	header := delta.Header{Sequence: l.round, Round: l.round, Tick: l.tick, HasCore: l.pick(4) > 0}
	switch l.pick(24) {
	case 1, 2, 3:
		header.Sequence, header.Round = 0, max(l.round-int64(l.pick(4)), 0)
	case 4:
		header.Tick = wire.MaxTick
	}
	p := deltatest.New(l.layout, header)
	for range l.pick(4) {
		l.writeEntry(p)
	}
	l.receive(p.Bytes())
}

func FuzzSenselessPackets(f *testing.F) {
	addScripts(f, 300, 800)
	f.Fuzz(func(t *testing.T, script []byte) {
		l := &liar{auditor: newAuditor(t, 1), script: script[:min(len(script), 2000)]}
		for len(l.script) > 0 {
			switch kind := l.pick(32); {
			case kind == 0:
				l.Link(pickOf(l, 1, 1, 2, layout.Nobody))
			case kind < 18:
				l.sendPacket()
			default:
				elapsed := pickOf(l, 0, period, 3*period, time.Second/2)
				l.frame(scene.Frame{Elapsed: elapsed, Running: l.pick(8) > 0, Target: l.tick + int64(l.pick(12)), Alpha: 0.5})
			}
		}
	})
}
