package replays_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

const crowdSeats, crowdTicks = 200, 100

// crowd is a game whose state every new owner changes for good. It panics when the last seat gets one after crowdTicks.
var crowd = kernel.Game[uint64, uint8]{
	Name: "crowd", TickRate: 4, MaxSeats: crowdSeats,
	Init: func(*uint64, kernel.Match) error { return nil },
	Step: func(sum *uint64, f *kernel.Frame[uint8]) {
		for seat := range kernel.Seat(len(f.Inputs)) {
			if f.Fresh(seat) {
				*sum = hashchain.Link(*sum, uint64(seat)<<32|uint64(f.Tick))
			}
		}
		if f.Tick >= crowdTicks && f.Fresh(crowdSeats-1) {
			panic("a late owner")
		}
	},
}

var crowdInputs = slices.Repeat([][]byte{{0}}, crowdSeats)

// recordCrowd records crowdTicks ticks, and returns the hash before each.
func recordCrowd(file *bytes.Buffer, fresh map[kernel.Tick]seats.Set, repaired kernel.Tick) (*recorder.Recorder[uint64, uint8], []uint64) {
	sim := testkit.Must(kernel.New(crowd, kernel.Match{Seats: crowdSeats}))
	rec := testkit.Must(recorder.New(file, crowd, sim, recorder.Meta{}))
	hashes := []uint64{sim.Hash()}
	for tick := range kernel.Tick(crowdTicks) {
		for seat := range fresh[tick].All() {
			sim.SetFresh(kernel.Seat(seat))
		}
		sim.Step(nil)
		write := rec.Tick
		if tick == repaired {
			*sim.State()++
			write = rec.Repair
		}
		rec.SetFresh(fresh[tick])
		testkit.Must(0, write(crowdInputs, sim, sim.Hash()))
		hashes = append(hashes, sim.Hash())
	}
	return rec, hashes
}

// newOwners has ticks at both ends of a chunk, and on both sides of the keyframe before tick 40.
var newOwners = map[kernel.Tick]seats.Set{
	1: seats.Of(3), 2: seats.Of(3, 199), 39: seats.Of(64), 40: seats.First(crowdSeats), 57: seats.Of(0), 99: seats.Of(128),
}

func TestNewOwnersAreReplayedFromAnyTick(t *testing.T) {
	for name, repaired := range map[string]kernel.Tick{"no repair": -1, "a repair on a fresh tick": 57} {
		t.Run(name, func(t *testing.T) {
			var file bytes.Buffer
			rec, hashes := recordCrowd(&file, newOwners, repaired)
			testkit.Must(0, rec.Close())
			r := testkit.Must(open(file.Bytes()))
			verify := replays.Verify[uint64, uint8]
			if repaired < 0 {
				verify = replays.VerifyStrict
			}
			testkit.Must(0, verify(crowd, r))
			p := testkit.Must(replays.NewPlayer(crowd, r))
			for tick := r.End() - 1; tick >= 0; tick-- {
				testkit.Must(0, errors.Join(p.Seek(tick), p.Step()))
				if p.Hash() != hashes[tick+1] {
					t.Fatalf("tick %d has another hash", tick)
				}
				for seat := range crowdSeats {
					if want := tick == 0 || newOwners[tick].Has(seat); p.Fresh(kernel.Seat(seat)) != want {
						t.Fatalf("on tick %d, Fresh(%d) is %t", tick, seat, !want)
					}
				}
			}
		})
	}
}

func TestFaultOnANewOwnersTickPanicsAgain(t *testing.T) {
	var file bytes.Buffer
	rec, _ := recordCrowd(&file, nil, -1)
	testkit.Must(0, rec.Fault(crowdTicks, seats.First(crowdSeats), crowdInputs, ""))
	rec.SetFresh(seats.Of(crowdSeats - 1))
	testkit.Must(0, rec.Fault(crowdTicks+1, seats.First(crowdSeats), crowdInputs, "a late owner"))
	err := replays.Verify(crowd, testkit.Must(open(file.Bytes())))
	if p, ok := errors.AsType[*replays.PanicError](err); !ok || p.Tick != crowdTicks+1 {
		t.Fatal(err)
	}
}

func TestSeatsThatAreFreshOnTickZeroChangeNoByte(t *testing.T) {
	var plain, marked bytes.Buffer
	recordCrowd(&plain, nil, -1)
	recordCrowd(&marked, map[kernel.Tick]seats.Set{0: seats.First(crowdSeats)}, -1)
	if !bytes.Equal(plain.Bytes(), marked.Bytes()) {
		t.Error("the files differ")
	}
}

// rewriteFresh copies a file, with each chunk of fresh seats changed.
func rewriteFresh(data []byte, change func(l *replayfile.Label, payload []byte) []byte) []byte {
	var out bytes.Buffer
	r, w := replayfile.NewReader(bytes.NewReader(data), int64(len(data))), replayfile.NewWriter(&out)
	for offset := replayfile.FirstChunk; offset < int64(len(data)); {
		c := testkit.Must(r.Read(offset))
		payload := testkit.Must(r.Payload(c))
		if c.Kind == replayfile.KindFresh {
			payload = change(&c.Label, payload)
		}
		testkit.Must(0, w.Write(c.Label, payload))
		offset = c.Next
	}
	return out.Bytes()
}

func TestMisplacedNewOwnersAreDamage(t *testing.T) {
	var file bytes.Buffer
	recordCrowd(&file, map[kernel.Tick]seats.Set{5: seats.Of(1)}, -1)
	for name, change := range map[string]func(*replayfile.Label, []byte) []byte{
		"a tick of the next chunk": func(*replayfile.Label, []byte) []byte { return []byte{8, 1} },
		"a tick twice":             func(_ *replayfile.Label, p []byte) []byte { return slices.Concat(p, p) },
		"a seat past the last":     func(*replayfile.Label, []byte) []byte { return seats.Of(crowdSeats).Append([]byte{5}) },
		"no seats after the tick":  func(*replayfile.Label, []byte) []byte { return []byte{5} },
		"other ticks than follow":  func(l *replayfile.Label, p []byte) []byte { l.Tick++; return p },
	} {
		_, err := open(rewriteFresh(file.Bytes(), change))
		if _, ok := errors.AsType[*replays.DamageError](err); !ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReplayThatIsCutAnywhereAroundNewOwnersVerifies(t *testing.T) {
	var file bytes.Buffer
	recordCrowd(&file, map[kernel.Tick]seats.Set{99: seats.Of(1)}, -1)
	for lost := range 120 {
		r := testkit.Must(open(file.Bytes()[:file.Len()-lost]))
		if err := replays.Verify(crowd, r); err != nil {
			t.Fatalf("without the last %d bytes: %v", lost, err)
		}
	}
}
