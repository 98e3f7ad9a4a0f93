package nav

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// course is a grid and the paths to find in it.
type course struct {
	name  string
	grid  Grid
	trips []trip
}

type trip struct {
	from, to Cell
	length   fixed.Q32
}

// published reads the maps and scenarios of the Moving AI benchmarks from the folder that ISOTICK_MAPS names.
func published(t testing.TB) (courses []course) {
	folder := os.Getenv("ISOTICK_MAPS")
	if folder == "" {
		t.Skip("set ISOTICK_MAPS to a folder of Moving AI .map and .map.scen files")
	}
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(folder, "*.map"))) {
		_, body, _ := strings.Cut(string(testkit.Must(os.ReadFile(path))), "\nmap")
		walls := strings.NewReplacer("@", "#", "O", "#", "T", "#", "W", "#").Replace(body)
		c := course{name: filepath.Base(path), grid: drawn(strings.Fields(walls)...)}
		lines := strings.Split(strings.TrimSpace(string(testkit.Must(os.ReadFile(path+".scen")))), "\n")
		for _, line := range lines[1:] {
			var p trip
			testkit.Must(fmt.Sscan(strings.Join(strings.Fields(line)[4:], " "), &p.from.X, &p.from.Y, &p.to.X, &p.to.Y, &p.length))
			c.trips = append(c.trips, p)
		}
		courses = append(courses, c)
	}
	if len(courses) == 0 {
		t.Fatalf("%s has no .map file", folder)
	}
	return courses
}

func TestPublishedPathsHaveThePublishedLength(t *testing.T) {
	var f Finder
	for _, c := range published(t) {
		o := newOracle(&c.grid, 1)
		var worst fixed.Q32
		for _, p := range c.trips {
			turns, length, _ := f.Path(&c.grid, p.from, p.to, nil)
			o.checkPath(t, p.from, p.to, turns, length)
			worst = max(worst, (length - p.length).Abs())
		}
		t.Logf("%s: %d paths, which differ by at most %.9f", c.name, len(c.trips), worst)
		if worst > fixed.One/100000 {
			t.Errorf("%s: a length is off by %v", c.name, worst)
		}
	}
}

// town returns a square grid with scattered buildings, and the given number of swamps.
func town(side, swamps int) course {
	r := kernel.NewRand(1)
	c := course{grid: NewGrid(side, side)}
	patch := func(paint func(Cell)) {
		low := anyCell(&r, &c.grid)
		eachCell(low, low.add(Cell{int32(r.IntN(16)), int32(r.IntN(16))}), paint)
	}
	for range side * side / 500 {
		patch(func(at Cell) { c.grid.Block(at, true) })
	}
	for range swamps {
		patch(func(at Cell) { c.grid.SetCost(at, 3) })
	}
	var f Finder
	for len(c.trips) < 100 {
		if p := (trip{from: anyCell(&r, &c.grid), to: anyCell(&r, &c.grid)}); f.Reachable(&c.grid, 1, p.from, p.to) {
			c.trips = append(c.trips, p)
		}
	}
	return c
}

// tasks returns a function for each thing that a game does in a tick, in a town of the given side.
func tasks(side, agents int) []task {
	plain, swampy, changing := town(side, 0), town(side, side*side/500), town(side, 0)
	var f Finder
	var field Field
	var index Index
	var near []int
	march := marching(plain.grid, agents)
	findChanged, toggle := changing.finder(), false
	return []task{
		{"Path", plain.finder()},
		{"PathWithCosts", swampy.finder()},
		{"PathAfterAChange", func() {
			toggle = !toggle
			changing.grid.Block(Cell{}, toggle)
			findChanged()
		}},
		{"Unreachable", func() { f.Path(&plain.grid, plain.trips[0].from, firstWall(&plain.grid), nil) }},
		{"Field", func() {
			field.Start(1, plain.trips[0].to)
			field.Advance(&f, &plain.grid, AllWork)
		}},
		{"IndexAndNearestForEach", func() {
			index.Build(len(march.agents), func(i int) fixed.Vec2 { return march.agents[i].Pos })
			for i := range march.agents {
				near = index.Nearest(march.agents[i].Pos, 2*fixed.One, 4, near)
			}
		}},
		{"NearestFromAfarForEach", func() {
			index.Build(len(march.agents), func(i int) fixed.Vec2 { return march.agents[i].Pos })
			for i := range march.agents {
				near = index.Nearest(march.agents[i].Pos.Add(at(30000, 10000)), MaxSide*fixed.One, 1, near)
			}
		}},
	}
}

type task struct {
	name string
	run  func()
}

func firstWall(g *Grid) (c Cell) {
	for !g.Blocked(c) {
		c = c.add(Cell{1, 1})
	}
	return c
}

// finder returns a function that finds the course's next path.
func (c *course) finder() func() {
	var f Finder
	var turns []Cell
	next := 0
	return func() {
		turns, _, _ = f.Path(&c.grid, c.trips[next].from, c.trips[next].to, turns)
		next = (next + 1) % len(c.trips)
	}
}

// marching returns a packed army in one corner of a grid, on its way to the middle.
func marching(g Grid, agents int) *scene {
	s := &scene{grid: g}
	goal, _ := new(Finder).NearestOpen(&g, 1, Cell{g.width / 2, g.height / 2})
	side := int32(root(int64(agents) * 3 / 2))
	s.army(1, Cell{}, Cell{side, side}, goal)
	s.agents, s.fields = s.agents[:agents], s.fields[:agents]
	return s
}

func TestNothingAllocatesOnceItHasGrown(t *testing.T) {
	march := marching(town(48, 0).grid, 100)
	start := append([]Agent(nil), march.agents...)
	for _, task := range append(tasks(48, 100), task{"Crowd", march.step}) {
		hundred := func() {
			copy(march.agents, start)
			for range 100 {
				task.run()
			}
		}
		if count := testing.AllocsPerRun(1, hundred); count != 0 {
			t.Errorf("%s allocates %v times", task.name, count)
		}
	}
}

func measure(b *testing.B, warmUps int, run func()) {
	for range warmUps {
		run()
	}
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
}

func BenchmarkPublished(b *testing.B) {
	for _, c := range published(b) {
		b.Run(c.name, func(b *testing.B) {
			find := c.finder()
			measure(b, 1, func() {
				for range c.trips {
					find()
				}
			})
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(c.trips)), "µs/path")
		})
	}
}

func BenchmarkTown(b *testing.B) {
	for _, task := range tasks(512, 10000) {
		b.Run(task.name, func(b *testing.B) { measure(b, 100, task.run) })
	}
}

// BenchmarkCrowd times 100 ticks from each of three moments of one march: the start, the streets, and the crush at the goal.
func BenchmarkCrowd(b *testing.B) {
	s := marching(town(512, 0).grid, 10000)
	tick := 0
	for _, moment := range []int{0, 1000, 4000} {
		for ; tick < moment; tick++ {
			s.step()
		}
		b.Run(fmt.Sprint("tick", moment), func(b *testing.B) {
			timed := &scene{grid: s.grid, fields: s.fields}
			ticks := 0
			measure(b, 100, func() {
				if ticks%100 == 0 {
					timed.agents = append(timed.agents[:0], s.agents...)
				}
				timed.step()
				ticks++
			})
		})
	}
}
