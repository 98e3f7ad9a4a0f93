package pagefeed_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/pagefeed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// stir makes one random change that clients may see.
func stir(r *rand.Rand, s *land) {
	cells, other := &s.Layers[0].Cells, &s.Layers[1].Cells
	switch r.IntN(24) {
	case 0:
		cells.Resize(r.IntN(4) * r.IntN(7000))
	case 1:
		s.Tiles.Resize(r.IntN(3000))
		s.Plots.Resize(r.IntN(200))
	case 2:
		cells.Swap(other)
	case 3:
		other.CopyFrom(cells)
	}
	cell, isFill := r.Uint32(), r.IntN(2) == 0
	scribble(r, cells, func(c *uint32) {
		*c = cell
		if !isFill {
			cell = r.Uint32()
		}
	})
	scribble(r, &s.Tiles, func(t *tile) { t.Kind, t.Height, t.Wet = int8(r.IntN(3)-1), int16(r.Uint32()), r.IntN(2) == 0 })
	scribble(r, &s.Plots, func(p *plot) { p.Owner, p.Crops[r.IntN(11)], p.Value = r.IntN(9)-4, uint8(r.Uint32()), r.Uint64() })
}

func stirSecrets(r *rand.Rand, s *land) {
	s.Vault.Resize(r.IntN(100))
	scribble(r, &s.Tiles, func(t *tile) { t.Ore = r.Uint32() })
	scribble(r, &s.Plots, func(p *plot) { p.Buried[1]++ })
}

// scribble changes some elements that lie a few apart.
func scribble[T any](r *rand.Rand, p *kernel.Paged[T], change func(*T)) {
	i, stride := r.IntN(p.Len()+1), 1+r.IntN(3)
	for count := r.IntN(1 << r.IntN(10)); count > 0 && i < p.Len(); count-- {
		change(p.Edit(i))
		i += stride
	}
}

func TestClientsConvergeThroughLossReorderingAndDuplication(t *testing.T) {
	for seed := range testkit.SeedCount(16, 3000) {
		r, s := rand.New(rand.NewPCG(seed, 0)), newServer(t)
		s.fill(20_000, 0)
		var clients []*client
		flying := map[*client][]packet{}
		for tick := range 120 {
			stir(r, s.state)
			stirSecrets(r, s.state)
			if tick%40 == 0 || tick == 3 {
				clients = append(clients, s.follow(0))
			}
			s.step()
			for _, c := range clients {
				c.allowance = r.IntN(3) / 2
				flying[c] = buffet(r, c, append(flying[c], c.write(pagefeed.LeastBits<<r.IntN(8))))
			}
		}
		for _, c := range clients {
			for _, p := range flying[c] {
				c.deliver(p)
			}
			c.allowance = -1
			c.settle()
		}
	}
}

// buffet lets some packets meet their fates in any order, and returns the rest.
func buffet(r *rand.Rand, c *client, flying []packet) []packet {
	return slices.DeleteFunc(flying, func(p packet) bool {
		switch r.IntN(8) {
		case 0:
			c.Lose(p.pieces)
		case 1: // It comes twice, and its ack is lost.
			_, _ = c.mirror.Read(p.data, false)
			c.deliver(p)
		case 2, 3, 4:
			c.deliver(p)
		default:
			return false
		}
		return true
	})
}

// transcript plays a match, and returns all that one client is sent.
func transcript(t *testing.T, meddle func(s *server)) (sent [][]byte) {
	r, s := rand.New(rand.NewPCG(1, 1)), newServer(t)
	s.fill(9000, 0)
	c := s.join()
	for tick := range 200 {
		stir(r, s.state)
		meddle(s)
		s.step()
		p := c.write(usualRoom)
		if tick%5 == 0 {
			c.Lose(p.pieces)
		} else {
			c.deliver(p)
		}
		sent = append(sent, p.data)
	}
	return append(sent, s.join().download...)
}

func TestSecretsChangeNoByteThatIsSent(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	plain, meddled := transcript(t, func(*server) {}), transcript(t, func(s *server) { stirSecrets(r, s.state) })
	if !slices.EqualFunc(plain, meddled, bytes.Equal) {
		t.Error("the client is sent other bytes")
	}
}

func TestWhatAnotherClientHasRoomForChangesNoByteThatIsSent(t *testing.T) {
	sentBeside := func(room int) (sent [][]byte) {
		r, s := rand.New(rand.NewPCG(3, 3)), newServer(t)
		s.fill(9000, 0)
		other, c := s.join(), s.join()
		for range 200 {
			stir(r, s.state)
			s.step()
			other.serve(room)
			p := c.write(usualRoom)
			c.deliver(p)
			sent = append(sent, p.data)
		}
		return sent
	}
	if !slices.EqualFunc(sentBeside(0), sentBeside(3*usualRoom/2), bytes.Equal) {
		t.Error("the client is sent other bytes")
	}
}

func TestAChangeCostsFewBytes(t *testing.T) {
	const length = 1 << 18
	for name, test := range map[string]struct {
		change func(s *server)
		most   int
	}{
		"none":                        {func(*server) {}, 0},
		"an edit that alters nothing": {func(s *server) { s.cells.Edit(5) }, 0},
		"a secret":                    {func(s *server) { s.state.Tiles.Edit(7).Ore++ }, 0},
		"one cell":                    {func(s *server) { *s.cells.Edit(length - 9)++ }, 11},
		"growth by zeros":             {func(s *server) { s.cells.Resize(4 * length) }, 4},
		"a shrinking":                 {func(s *server) { s.cells.Resize(1000) }, 4},
		"a copy that is equal":        {func(s *server) { s.fill(length, 0) }, 0},
		"a fill of 40 kB": {func(s *server) {
			for i := range 10_000 {
				*s.cells.Edit(i) = 7
			}
		}, 320},
	} {
		s := newServer(t)
		s.fill(length, 0)
		s.state.Tiles.Resize(100)
		c := s.join()
		test.change(s)
		if size := c.settle(); size > test.most {
			t.Errorf("%s takes %d bytes, and should at most %d", name, size, test.most)
		}
	}
}

func TestAnElementIsNeverHalfOld(t *testing.T) {
	s := newServer(t)
	s.cells.Resize(1)
	*s.cells.Edit(0) = 0xff
	c := s.join()
	*s.cells.Edit(0)++
	s.step()
	c.write(usualRoom) // It is still on its way.
	*s.cells.Edit(0)++
	s.step()
	c.serve(usualRoom)
	if c.cell(0) != 0x101 {
		t.Errorf("the cell is %#x", c.cell(0))
	}
}

func TestAClientThatMissesAShrinkingGetsTheZerosOfTheRegrowth(t *testing.T) {
	s := newServer(t)
	s.fill(1000, 1)
	c := s.join()
	s.cells.Resize(10)
	s.step()
	s.cells.Resize(1000)
	c.settle()
}

func TestASmallChangeDoesNotWaitBehindALargeOne(t *testing.T) {
	const length = 50_000
	s := newServer(t)
	s.fill(length, 0)
	c := s.join()
	s.fill(length, 1)
	for round := range uint32(20) {
		*s.cells.Edit(length - 1) = round
		s.step()
		c.serve(usualRoom)
		if round > 0 && c.cell(length-1) != round {
			t.Fatalf("in round %d the cell is %d", round, c.cell(length-1))
		}
	}
	c.settle()
}

func TestNoCellStarvesWhileAllChangeFasterThanTheyCanBeSent(t *testing.T) {
	const length, rounds = 2000, 200
	s := newServer(t)
	s.cells.Resize(length)
	c := s.join()
	for round := range rounds {
		for i := range length {
			*s.cells.Edit(i) = uint32(round<<16 | i)
		}
		s.step()
		c.serve(usualRoom)
	}
	for i := range length {
		if age := rounds - int(c.cell(i)>>16); age > 40 {
			t.Fatalf("cell %d is %d rounds old", i, age)
		}
	}
	if size := c.settle(); size > 5*4*length {
		t.Errorf("%d bytes were owed for a field of %d", size, 4*length)
	}
}

func TestAClientConvergesOnChangesThatTheJournalHasForgotten(t *testing.T) {
	s := newServer(t)
	s.fill(1000, 0)
	busy := &s.state.Layers[1].Cells
	busy.Resize(1 << 15)
	c := s.join()
	*s.cells.Edit(600)++
	for range 130 {
		for i := 0; i < busy.Len(); i += 8 {
			*busy.Edit(i)++
		}
		s.step()
	}
	c.settle()
}

func TestAClientConvergesAfterItHasLostThousandsOfPackets(t *testing.T) {
	s := newServer(t)
	s.fill(3000, 0)
	c := s.join()
	var lost []pagefeed.Debt
	for i := range 3000 {
		*s.cells.Edit(i)++
		s.step()
		lost = append(lost, c.write(usualRoom).pieces...)
	}
	c.Lose(lost)
	// One sweep takes fewer bytes than a section for each piece would.
	if size := c.settle(); size > 5*3000 {
		t.Errorf("it takes %d bytes", size)
	}
}

func TestADownloadIsCompressedSharedAndSpreadOverFrames(t *testing.T) {
	const length = 1 << 19
	s := newServer(t)
	s.cells.Resize(length)
	for i := range length {
		*s.cells.Edit(i) = uint32(i / 1000)
	}
	first, second := s.follow(-1), s.follow(-1)
	s.step()
	if received, size := first.pages.Progress(); received == 0 || received > size/4 || size != 4*length {
		t.Errorf("after one frame %d bytes of %d have come", received, size)
	}
	first.settle()
	second.settle()
	if size := len(slices.Concat(first.download...)); size > 4*length/100 {
		t.Errorf("the download takes %d bytes", size)
	}
	if &first.download[1][0] != &second.download[1][0] {
		t.Error("each client has a chunk of its own")
	}
}

func TestADownloadBringsWhatChangesWhileItLasts(t *testing.T) {
	s := newServer(t)
	s.fill(40_000, 0)
	early := s.follow(3)
	s.step()
	*s.cells.Edit(1)++
	s.step()
	late := s.join()
	testkit.OK(t, late.compare())
	early.allowance = -1
	s.step()
	testkit.OK(t, early.compare())
}

func TestAFollowerAfterAllHaveLeftGetsThePresentContents(t *testing.T) {
	s := newServer(t)
	s.fill(40_000, 0)
	gone := s.follow(3)
	s.step()
	gone.Close()
	s.fill(50_000, 1)
	testkit.OK(t, s.join().compare())
}

func TestASteadyMatchAllocatesNothing(t *testing.T) {
	r, s := rand.New(rand.NewPCG(4, 4)), newServer(t)
	s.fill(100_000, 0)
	c := s.join()
	var w delta.Writer
	var pieces []pagefeed.Debt
	round := func() {
		for range 50 {
			*s.cells.Edit(r.IntN(s.cells.Len()))++
		}
		s.step()
		w.Reset()
		c.Survey()
		pieces = c.Write(&w, usualRoom, pieces[:0])
		if s.tick%10 == 0 {
			c.Lose(pieces)
		} else {
			c.Arrive(pieces)
		}
	}
	for range 500 {
		round()
	}
	testkit.NoAllocs(t, round)
}
