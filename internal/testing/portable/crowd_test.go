package portable

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

const crowdSeats, crowdTicks = 200, 120

// crowdGame keeps a sum for each seat, which begins anew with each owner.
var crowdGame = kernel.Game[[crowdSeats]uint64, uint8]{
	Name: "crowd", Version: "1", TickRate: 10, MaxSeats: crowdSeats,
	Init: func(*[crowdSeats]uint64, kernel.Match) error { return nil },
	Step: func(sums *[crowdSeats]uint64, f *kernel.Frame[uint8]) {
		for seat, in := range f.Inputs {
			if f.Fresh(kernel.Seat(seat)) {
				sums[seat] = uint64(f.Tick)
			}
			sums[seat] = hashchain.Link(sums[seat], uint64(in))
		}
	},
}

// playCrowd plays a match in which one seat leaves and one gets a new owner on every tick. It returns the end and the replay.
func playCrowd() (*kernel.Sim[[crowdSeats]uint64, uint8], []byte) {
	var file bytes.Buffer
	sim := testkit.Must(kernel.New(crowdGame, kernel.Match{Seats: crowdSeats}))
	rec := testkit.Must(recorder.New(&file, crowdGame, sim, recorder.Meta{}))
	for tick := range kernel.Tick(crowdTicks) {
		leaver, newcomer := kernel.Seat(tick*7%crowdSeats), kernel.Seat(tick*13%crowdSeats)
		sim.SetPresent(leaver, false)
		sim.SetFresh(newcomer)
		rec.SetFresh(seats.Of(newcomer))
		var inputs []uint8
		var encoded [][]byte
		for seat := range kernel.Seat(crowdSeats) {
			in := uint8(arena.Noise(1, seat, tick/10))
			inputs, encoded = append(inputs, in), append(encoded, []byte{in})
		}
		sim.Step(inputs)
		testkit.Must(0, rec.Tick(encoded, sim, sim.Hash()))
	}
	testkit.Must(0, rec.Close())
	return sim, file.Bytes()
}

func TestTwoHundredSeatsPlayAlikeEverywhere(t *testing.T) {
	sim, recorded := playCrowd()
	hash := fmt.Sprintf("%d %016x\n", sim.Tick(), sim.Hash())
	if want := golden(t, "crowd.hashes", func() []byte { return []byte(hash) }); hash != string(want) {
		t.Errorf("the tick and hash are\n%sand on amd64\n%s", hash, want)
	}
	snapshot := keyframeOf(sim)
	stored := golden(t, "crowd.snapshot", func() []byte { return snapshot })
	if testkit.Must(kernel.Load(crowdGame, stored)).Hash() != sim.Hash() {
		t.Error("the snapshot from amd64 loads to another state")
	}
	file := golden(t, "crowd.replay", func() []byte { return recorded })
	replay := testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))
	testkit.OK(t, replays.VerifyStrict(crowdGame, replay))
	if replay.Info().Hash != sim.Hash() {
		t.Error("the replay from amd64 has another ending")
	}
}
