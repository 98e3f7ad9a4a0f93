// Package rts writes its state in many ways. A comment "system: field" is on each line that the search must give for
// that field under that system, and the search must give no other.
package rts

import (
	"container/heap"
	"slices"
	"sort"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/source/testdata/rts/ecs"
	"github.com/isotick/isotick/internal/source/testdata/rts/util"
	"github.com/isotick/isotick/kernel"
)

type Unit struct {
	Pos       fixed.Vec2
	HP, Armor int32
}

func (u *Unit) hurt(n int32) {
	u.HP -= n // methods: Units.Items[3].HP; methods: Heroes[0].HP
}

type Player struct{ Gold, Wood int32 }

type Tile struct{ Ore, Trees int32 }

type Route struct{ Stops []int32 }

type Tree struct {
	Depth    int32
	Children []*Tree
}

type Queue []int32

func (q Queue) Len() int           { return len(q) }
func (q Queue) Less(i, j int) bool { return q[i] < q[j] }
func (q Queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i] // heap: Queue[0]
}

func (q *Queue) Push(x any) {
	*q = append(*q, x.(int32)) // heap: Queue[0]
}
func (q *Queue) Pop() any { return nil }

type Blob struct{ cells []*int32 }

func (b *Blob) AppendState(to []byte) []byte { return to }
func (b *Blob) LoadState([]byte) error       { return nil }

type State struct {
	Units, Wrecks kernel.Table[Unit]
	Heroes        [2]Unit
	Players       []Player
	Banks         map[string]Player
	Boss          *Unit
	Ranks, Order  []int32
	Routes        []Route
	Planned       Route
	Queue         Queue
	Tree          Tree
	Blob          Blob
	Rand          kernel.Rand
	World         ecs.World
	Map, Before   kernel.Paged[Tile]
	Fog           kernel.Paged[uint8]
	Turn, Score   int32
	Noise         int32
	Round, Winner int32   `isotick:"secret"`
	scratch       []int32 `isotick:"-"`
}

type Frame = kernel.Frame[int8]

type system struct {
	name string
	run  func(*State)
}

var table = []system{
	{"get", get},
	{"iterate", iterate},
	{name: "methods", run: (*State).methods},
	{"helpers", helpers},
}

func register(name string, run func(*State)) { table = append(table, system{name, run}) }

func init() {
	register("whole", whole)
	register("lists", lists)
	register("tiles", tiles)
	register("peek", peek)
	register("maps", wholeMaps)
}

var (
	names     = []string{"first", "second"}
	functions = []func(*State){
		func(s *State) {
			s.Turn = 1 // first: Turn
		},
		func(s *State) {
			s.Turn = 2 // second: Turn
		},
	}
	byName = map[string]func(*State){
		"third": func(s *State) {
			s.Turn = 3 // third: Turn
		},
		"fourth": func(s *State) {
			s.Turn = 4 // fourth: Turn
		},
	}
)

type System interface {
	Name() string
	Run(*State)
}

type (
	dawn struct{}
	dusk struct{ hour int32 }
)

func (dawn) Name() string  { return "dawn" }
func (*dusk) Name() string { return "dusk" }
func (dawn) Run(s *State) {
	s.Turn = 6 // dawn: Turn
}

func (d *dusk) Run(s *State) {
	s.Turn = d.hour // dusk: Turn
}

func New() kernel.Game[State, int8] {
	systems := []System{dawn{}, &dusk{18}}
	g := kernel.Game[State, int8]{Name: "rts", Version: "1", TickRate: 20, Init: begin}
	g.Step = func(s *State, f *Frame) {
		s.Turn++ // (unmarked): Turn
		for _, sys := range table {
			f.Mark(sys.name)
			sys.run(s)
		}
		for i, name := range names {
			f.Mark(name)
			functions[i](s)
		}
		for _, name := range []string{"third", "fourth"} {
			f.Mark(name)
			byName[name](s)
		}
		for _, sys := range systems {
			f.Mark(sys.Name())
			sys.Run(s)
		}
		rest(s, f)
		f.Mark("last")
		f.Inputs[0] = int8(float32(f.Inputs[0]) / 3) // bends
		f.Inputs[0] += int8(s.Round)                 // A read of a secret is no suspect for a desync.
	}
	g.Decide = func(s *State, f *Frame) {
		s.Round++ // last: Round
		f.Mark("verdict")
		s.Round = 0 // verdict: Round
		judge(s, f)
	}
	return g
}

func judge(s *State, f *Frame) {
	s.Winner = int32(f.Inputs[0])
}

func begin(s *State, _ kernel.Match) error {
	s.Turn = 0
	s.World.Begin()
	return nil
}

func under(f *Frame, name string, run func()) {
	f.Mark(name)
	run()
}

func rest(s *State, f *Frame) {
	under(f, "weather", s.World.Run)
	under(f, "spawn", func() {
		s.World.Spawn()
		boss := &Unit{}
		boss.HP = 100 // spawn: Boss.HP
		boss.Armor = 5
		s.Boss = boss // spawn: Boss.HP
		s.Turn = 7    // spawn: Turn
	})
	f.Mark("heap")
	heap.Push(&s.Queue, int32(1))
	f.Mark("odd")
	grow(&s.Tree)
	*s.Blob.cells[0] = 1     // odd: Blob
	if s.Rand.Chance(1, 2) { // odd: Rand.state
		f.End() // odd: (ended)
	}
	f.Mark("routes")
	routes(s)
	f.Mark("luck")
	luck(s)
	f.Mark("noise")
	s.Noise = int32(float32(s.Turn) * 1.5)
	f.Mark("tuning")
	reach := fixed.FromFloat64(float64(s.Turn)) // converts
	s.Heroes[1].Pos.Y = reach
	f.Mark("scratch")
	s.scratch = append(s.scratch, 1) // kept
	s.Score++
	s.Score += int32(len(s.scratch))
}

func get(s *State) {
	if u := s.Units.Get(1); u != nil {
		u.HP--                   // get: Units.Items[3].HP
		u.Pos = u.Pos.Add(u.Pos) // get: Units.Items[3].Pos.X
		u.Armor--
	}
	s.Wrecks.Get(1).HP-- // get: Wrecks.Items[0].HP
}

func iterate(s *State) {
	for _, u := range s.Units.All() {
		u.HP++ // iterate: Units.Items[3].HP
	}
	for id, u := range s.Wrecks.All() {
		u.HP++              // iterate: Wrecks.Items[0].HP
		s.Wrecks.Remove(id) // iterate: Wrecks.Items[0].HP
	}
	for _, copied := range s.Heroes {
		copied.HP++
	}
	for _, t := range slices.All(s.Tree.Children) {
		t.Depth = 0 // iterate: Tree.Children[0].Depth
	}
}

func (s *State) methods() {
	s.Units.Get(1).hurt(1)
	hurt := s.Heroes[0].hurt
	hurt(2)
}

func helpers(s *State) {
	util.Add(&s.Players[0].Gold, 1) // helpers: Players[1].Gold
	util.Add(&s.Players[0].Wood, 1) // helpers: Players[1].Wood
	util.Each(s.Players, func(p *Player) {
		p.Gold *= 2 // helpers: Players[1].Gold
	})
}

func whole(s *State) {
	bank := s.Banks["a]."]
	bank.Gold++ // whole: Banks["a]."].Gold
	bank.Wood++
	s.Banks["a]."] = bank     // whole: Banks["a]."].Gold
	delete(s.Banks, "b")      // whole: Banks["a]."].Gold
	s.Heroes[0] = s.Heroes[1] // whole: Heroes[0].HP
	s.Units.Add(Unit{         // whole: Units.Items[3].HP
		HP:    10, // whole: Units.Items[3].HP
		Armor: 1,
	})
}

func lists(s *State) {
	s.Ranks = append(s.Ranks, 1)                                    // lists: Ranks[2]; lists: Ranks
	copy(s.Ranks, s.Order)                                          // lists: Ranks[2]
	slices.Sort(s.Ranks)                                            // lists: Ranks[2]
	sort.SliceStable(s.Order, func(i, j int) bool { return i < j }) // lists: Order[0]
	sort.Stable(sort.IntSlice(nil))
	clear(s.Order[1:]) // lists: Order[0]
}

func (s *State) tile(i int) *Tile { return s.Map.Edit(i) }

func tiles(s *State) {
	s.Map.Edit(1).Ore++                      // tiles: Map[7].Ore
	s.tile(2).Trees--                        // tiles: Map[7].Trees
	s.Before.Edit(1).Ore = s.Map.Peek(1).Ore // tiles: Before[0].Ore
	*s.Fog.Edit(0) = s.Fog.At(1)             // tiles: Fog[3]
	felled := s.Map.At(3)
	felled.Trees = 0        // tiles: Map[7].Trees
	*s.Map.Edit(3) = felled // tiles: Map[7].Ore; tiles: Map[7].Trees
}

func peek(s *State) {
	s.Before.Peek(1).Trees = 0 // peek: Before[0].Trees
}

func wholeMaps(s *State) {
	s.Fog.Resize(s.Map.Len()) // maps: Fog; maps: Fog[3]
	s.Before.CopyFrom(&s.Map) // maps: Before[0].Ore
	s.Map.Swap(&s.Before)     // maps: Before[0].Ore; maps: Map[7].Ore
}

func routes(s *State) {
	s.Routes[0].Stops[0]++
	s.Routes[0].Stops = append(s.Routes[0].Stops[1:], 1)
	s.Routes[0], s.Routes[1] = s.Routes[1], s.Routes[0]
	s.Routes[1].Stops = s.Routes[0].Stops // shares
	s.Planned = s.Routes[0]               // shares
}

func grow(t *Tree) {
	t.Depth++ // odd: Tree.Children[0].Children[1].Children[2].Depth
	for _, child := range t.Children {
		grow(child)
	}
}

// luck has a finding that the score depends on, one that is only near it, and one that is neither.
func luck(s *State) {
	s.Noise = int32(float32(s.Noise) / 3) // near
	s.Score++
	s.Score++
	s.Score++
	if util.Luck() > 0 {
		s.Score += 2
	}
	unrelated(s)
}

func unrelated(s *State) { s.Noise = int32(float32(s.Noise) / 5) }
