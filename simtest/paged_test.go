package simtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

// tile has padding, and 128 of them fill a page.
type tile struct {
	Wet  bool
	Ore  int32
	Rock uint16
}

type mine struct {
	Sum   int32
	Tiles kernel.Paged[tile]
	Spare kernel.Paged[tile]
	Held  *tile
	Last  *tile `isotick:"-"`
}

// The sizes of a mine, in tiles. A large one is sampled, and its pages are not compared on every tick.
const smallMine, largeMine = 300, 40_000

type mineGame = kernel.Game[mine, pad]

// mineOf edits one tile on each tick, and then runs step.
func mineOf(size int, step func(*mine, *padFrame)) mineGame {
	return rules(func(s *mine) { s.Tiles.Resize(size) }, func(s *mine, f *padFrame) {
		f.Mark("dig")
		s.Tiles.Edit(int(f.Tick) * 101 % size).Ore += int32(f.Inputs[0].X)
		f.Mark("late")
		step(s, f)
		f.Mark("count")
		s.Sum += s.Tiles.At(7).Ore
	})
}

// onTick runs a step on one tick.
func onTick(tick kernel.Tick, step func(*mine)) func(*mine, *padFrame) {
	return func(s *mine, f *padFrame) {
		if f.Tick == tick {
			step(s)
		}
	}
}

func soundMine(*mine, *padFrame) {}

func mineSuite(t *testing.T, g mineGame) *simtest.Suite[mine, pad] {
	s := suite(t, g)
	s.Runs, s.Ticks, s.ShrinkTime, s.SkipFreshProcess = 2, 100, -1, true
	return s
}

// blamed is the part of a failure that says where to look.
func blamed(f *simtest.Failure) string {
	return fmt.Sprintf("%s: %s in %s on tick %d", f.Property, f.Field, f.System, f.Tick)
}

func wantBlame(t *testing.T, f *simtest.Failure, property simtest.Property, place string) {
	t.Helper()
	if want := fmt.Sprintf("%s: %s", property, place); blamed(f) != want {
		t.Errorf("got %q, want %q", blamed(f), want)
	}
}

func inBothMines(t *testing.T, name string, test func(t *testing.T, size int)) {
	t.Run(name+" in a small Paged", func(t *testing.T) { test(t, smallMine) })
	t.Run(name+" in a large Paged", func(t *testing.T) { test(t, largeMine) })
}

// sealedTiles returns a Paged whose pages are closed, and so are shared with each copy of it.
func sealedTiles(size int) *kernel.Paged[tile] {
	return &testkit.Must(kernel.New(mineOf(size, soundMine), kernel.Match{Seats: 1})).State().Tiles
}

// assign is an assignment that go vet does not see.
func assign[T any](to, from *T) { *to = *from }

func TestSoundPagedGamePassesEveryCheck(t *testing.T) {
	inBothMines(t, "every method", func(t *testing.T, size int) {
		var template kernel.Paged[tile]
		template.Resize(size)
		template.Edit(5).Rock = 9
		g := mineOf(size, func(s *mine, f *padFrame) {
			switch f.Tick % 8 {
			case 0:
				s.Spare.CopyFrom(&s.Tiles)
			case 1:
				s.Tiles.Swap(&s.Spare)
			case 2:
				s.Spare.Resize(int(f.Inputs[1].Buttons) % size)
			case 3:
				s.Last = s.Tiles.Edit(200)
				s.Last.Wet = !s.Tiles.Peek(201).Wet
			}
			if f.Tick == 30 {
				assign(&s.Tiles, &template)
			}
		})
		g.Init = func(s *mine, _ kernel.Match) error { assign(&s.Tiles, &template); return nil }
		g.Predict = func(s *mine, _ kernel.Seat, _ pad, _ int) pad { return pad{X: int8(s.Tiles.Peek(0).Ore)} }
		s := mineSuite(t, g)
		s.Ticks, s.SkipFreshProcess = 40, size == smallMine
		s.Invariant = func(s *mine) error { _ = s.Tiles.Peek(1); return nil }
		coverage, err := s.Cover()
		testkit.OK(t, err)
		for _, p := range coverage.Properties {
			if p.Skipped != "" && p.Property != simtest.FreshProcess || p.Property == simtest.PageWrites && p.Ticks != 80 {
				t.Errorf("%+v", p)
			}
		}
		if template.At(5) != (tile{Rock: 9}) || template.At(200) != (tile{}) {
			t.Error("the template was written")
		}
	})
}

func TestDifferenceInAPagedNamesTheElement(t *testing.T) {
	inBothMines(t, "map order", func(t *testing.T, size int) {
		f := failure(t, mineSuite(t, mineOf(size, onTick(37, func(s *mine) { s.Tiles.Edit(123).Rock = uint16(first()) }))))
		wantBlame(t, f, simtest.Repeat, "Tiles[123].Rock in late on tick 37")
	})
	inBothMines(t, "an Edit by Predict", func(t *testing.T, size int) {
		g := mineOf(size, soundMine)
		g.Predict = func(s *mine, _ kernel.Seat, last pad, _ int) pad { s.Tiles.Edit(123).Rock++; return last }
		f := failure(t, mineSuite(t, g))
		wantBlame(t, f, simtest.ReadOnly, fmt.Sprintf("Tiles[123].Rock in Predict on tick %d", f.Tick))
	})
}

func TestStaleWriteByStepIsNamed(t *testing.T) {
	var kept *tile
	for name, step := range map[string]func(*mine, *padFrame){
		"through Peek": onTick(41, func(s *mine) { s.Tiles.Peek(130).Rock = 5 }),
		"through Peek, before an Edit hashes it": onTick(41, func(s *mine) {
			s.Tiles.Peek(130).Rock = 5
			s.Tiles.Edit(131).Rock++
		}),
		"through scratch": func(s *mine, f *padFrame) {
			if f.Tick == 41 {
				s.Last.Rock = 5
			}
			s.Last = s.Tiles.Edit(130)
		},
		"through a variable, to a page that was replaced long ago": func(s *mine, f *padFrame) {
			if latest := s.Tiles.Edit(130); f.Tick == 2 {
				kept = latest
			}
			if f.Tick == 41 {
				kept.Rock = 5
			}
		},
		"that leads to a panic": func(s *mine, f *padFrame) {
			if s.Tiles.At(130).Rock == 5 {
				panic("a rock")
			}
			if f.Tick == 41 {
				s.Tiles.Peek(130).Rock = 5
			}
		},
	} {
		inBothMines(t, name, func(t *testing.T, size int) {
			g := mineOf(size, step)
			// This game does not dig, so that the page of tile 130 is closed when the write comes.
			g.Step = func(s *mine, f *padFrame) { f.Mark("late"); step(s, f); f.Mark("count") }
			f := failure(t, mineSuite(t, g))
			wantBlame(t, f, simtest.PageWrites, "Tiles[130].Rock in late on tick 41")
			if text := f.Error(); !strings.Contains(text, "Tiles[130].Rock was 0, then 5") || !strings.Contains(text, "write only through Edit") {
				t.Error("the failure lacks the values or the remedy")
			}
		})
	}
}

func TestStaleWriteIsShrunkAndLeavesASharedTemplateWhole(t *testing.T) {
	template := sealedTiles(smallMine)
	g := rules(func(s *mine) { s.Tiles.CopyFrom(template) }, func(s *mine, f *padFrame) {
		if f.Tick > 2 && f.Inputs[1].X < 0 {
			s.Tiles.Peek(299).Ore--
		}
	})
	s := mineSuite(t, g)
	s.ShrinkTime = 0
	wantBlame(t, failure(t, s), simtest.PageWrites, "Tiles[299].Ore in Step on tick 3")
	if template.At(299).Ore != 0 {
		t.Errorf("the template holds %d", template.At(299).Ore)
	}
}

func TestStaleWriteThatHappensOnceInAProcessIsNamed(t *testing.T) {
	done := false
	f := failure(t, mineSuite(t, mineOf(largeMine, onTick(12, func(s *mine) {
		if !done {
			s.Tiles.Peek(30_000).Wet, done = true, true
		}
	}))))
	if f.Property != simtest.PageWrites || f.Field != "Tiles[30000].Wet" || f.Tick < 12 || !strings.Contains(f.Detail, "as early as tick") {
		t.Error("want the field, and a range of ticks")
	}
}

func TestStaleWriteOutsideStepIsNamed(t *testing.T) {
	// counting has the number of ticks that it has run in Sum.
	counting := func(size int) mineGame {
		return rules(func(s *mine) { s.Tiles.Resize(size) }, func(s *mine, _ *padFrame) { s.Sum++ })
	}
	write := func(s *mine) {
		if s.Sum >= 20 {
			s.Tiles.Peek(130).Rock++
		}
	}
	inBothMines(t, "Predict", func(t *testing.T, size int) {
		g := counting(size)
		g.Predict = func(s *mine, _ kernel.Seat, last pad, _ int) pad { write(s); return last }
		f := failure(t, mineSuite(t, g))
		wantBlame(t, f, simtest.ReadOnly, fmt.Sprintf("Tiles[130].Rock in Predict on tick %d", max(f.Tick, 20)))
	})
	inBothMines(t, "the invariant", func(t *testing.T, size int) {
		s := mineSuite(t, counting(size))
		s.Invariant = func(s *mine) error { write(s); return nil }
		wantBlame(t, failure(t, s), simtest.ReadOnly, "Tiles[130].Rock in Invariant on tick 19")
	})
	inBothMines(t, "a bot", func(t *testing.T, size int) {
		s := mineSuite(t, counting(size))
		s.Bot = func(kernel.Seat, uint64) func(*mine) pad { return func(s *mine) pad { write(s); return pad{} } }
		wantBlame(t, failure(t, s), simtest.ReadOnly, "Tiles[130].Rock in Bot on tick 20")
	})
	t.Run("Init", func(t *testing.T) {
		template := sealedTiles(smallMine)
		f := failure(t, mineSuite(t, rules(func(s *mine) { s.Tiles.CopyFrom(template); s.Tiles.Peek(130).Rock = 5 }, soundMine)))
		wantBlame(t, f, simtest.PageWrites, "Tiles in Init on tick 0")
		if !strings.Contains(f.Detail, "one of Tiles[128] to Tiles[255]") {
			t.Error("want the elements of the page")
		}
	})
}

func TestSavedPointerIntoAPageFailsSharing(t *testing.T) {
	f := failure(t, mineSuite(t, mineOf(smallMine, onTick(9, func(s *mine) { s.Held = s.Tiles.Edit(130) }))))
	wantBlame(t, f, simtest.Sharing, "Held in late on tick 9")
	if !strings.Contains(f.Detail, "Held shares memory with Tiles[130]") {
		t.Error("want the element")
	}
}

// BenchmarkCheckOfALargePaged is a whole run with the defaults, on 32 MiB of which each tick writes a hundred tiles.
func BenchmarkCheckOfALargePaged(b *testing.B) {
	const size, writes = 32 << 20 / 7, 100
	g := rules(func(s *mine) {
		s.Tiles.Resize(size)
		noise := kernel.NewRand(1)
		for i := range size {
			s.Tiles.Edit(i).Ore = int32(noise.Uint64())
		}
	}, func(s *mine, f *padFrame) {
		r := kernel.NewRand(uint64(f.Tick))
		for range writes {
			s.Tiles.Edit(r.IntN(size)).Ore += int32(f.Inputs[0].X)
		}
	})
	for b.Loop() {
		coverage, err := simtest.New(g).Cover()
		testkit.OK(b, err)
		b.ReportMetric(float64(coverage.Ticks), "ticks")
	}
}
