package setup

import (
	"encoding/json"
	"log"
	"math"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/isotick/isotick/desync/vet/testdata/lib"
	"github.com/isotick/isotick/kernel"
)

var (
	sines, roots, waves, squares, silenced [4]int
	bonus, cheat, workers, late, lazy      int
	theme, title                           string
	loaded, embedded                       struct{ Speed int }
	settings                               struct{ gravity, volume int }
	costs, inverse                         = map[string]int{}, map[int]string{}
	logger                                 *log.Logger
	once                                   sync.Once
)

var _ = kernel.Game[lib.State, int]{Step: func(s *lib.State, _ *lib.Frame) {
	s.N = sines[0] + roots[0] + waves[0] + squares[0] + silenced[0] + bonus + cheat + workers + late + lazy
	s.N = loaded.Speed + embedded.Speed + settings.gravity + costs[title] + len(inverse)
	s.N = lib.Home // want `os.Getenv .* at .*lib.go:\d+ \(Step -> lib.init\)`
	logger.Print(s.N)
}}

func init() {
	for i := range sines {
		sines[i] = int(math.Sin(float64(i))) // want `float .*\(Step -> setup.init\)`
		squares[i] = i * i
		silenced[i] = int(math.Cos(float64(i))) //isotick:ignore the results are far from a whole number
	}
	bonus = len(os.Getenv("USER")) // want `os.Getenv`
	if os.Getenv("CHEAT") != "" {  // want `os.Getenv`
		cheat = 1
	}
	n := 1
	n *= runtime.NumCPU() // want `runtime.NumCPU`
	workers = n
	data, _ := os.ReadFile("speed.json") // want `os.ReadFile`
	json.Unmarshal(data, &loaded)
	fillRoots()
	fill(waves[:])
	price("sword", os.Getpid()) // want `os.Getpid`
}

func fillRoots() {
	row := &roots
	row[0] = int(math.Sqrt(2)) // want `float .*\(Step -> setup.fillRoots\)`
}

func fill(table []int) {
	table[0] = int(math.Exp(1)) // want `float .*\(Step -> setup.init -> setup.fill\)`
}

func price(name string, gold int) { costs[name] = gold }

func init() {
	if time.Now().IsZero() { // want `time.Now`
		return
	}
	late = 1
}

func Prepare() {
	once.Do(func() { lazy = os.Getuid() }) // want `os.Getuid`
}

// Nothing here that depends on the machine reaches the simulation.
func init() {
	theme, title = os.Getenv("THEME"), "duel"
	settings.volume = len(os.Getenv("VOLUME"))
	settings.gravity = 10
	data, err := os.ReadFile("theme.json")
	theme = string(data)
	data = []byte("{}")
	if err = json.Unmarshal(data, &embedded); err != nil {
		log.Fatal(err, os.Args)
	}
	for name, gold := range costs {
		inverse[gold] = name
	}
	file, _ := os.Create("log")
	logger = log.New(file, "", 0)
}

// A game whose step mentions it is made in init, since an initializer would be a cycle.
var cyclic kernel.Game[lib.State, int]

func init() {
	cyclic = kernel.Game[lib.State, int]{Version: os.Getenv("BUILD"), Step: func(s *lib.State, _ *lib.Frame) { s.N = cyclic.TickRate }}
}
