package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type tallyState struct {
	Sum   uint64
	Limit kernel.Tick
}

// tally is the smallest game in which every input matters. The scripts plant faults in it through $FAULT.
var tally = kernel.Game[tallyState, uint8]{
	Name: "tally", Version: "1", TickRate: 200,
	Init: func(s *tallyState, m kernel.Match) error { return json.Unmarshal(m.Options, &s.Limit) },
	Step: func(s *tallyState, f *kernel.Frame[uint8]) {
		f.Mark("count")
		for _, in := range f.Inputs {
			s.Sum = s.Sum*31 + uint64(in)
		}
		if f.Tick == 10 {
			switch fault {
			case "clock":
				clock++
				s.Sum += clock
			case "panic":
				panic("planted")
			}
		}
		if f.Tick+1 == s.Limit && fault != "endless" {
			f.End()
		}
	},
}

var (
	fault = os.Getenv("FAULT")
	clock uint64 // outside the state, so no two runs of a tick see the same value
)

func tallyDemo(seats int) cli.Demo[tallyState, uint8] {
	return cli.Demo[tallyState, uint8]{
		Match: func(m cli.DemoMatch) kernel.Match {
			return kernel.Match{Seats: max(seats, m.Players), Seed: uint64(m.Units), Options: strconv.AppendInt(nil, int64(m.Ticks), 10)}
		},
		Bot: func(seat kernel.Seat, seed uint64) func(*tallyState) uint8 {
			r := kernel.NewRand(seed + uint64(seat))
			return func(*tallyState) uint8 { return uint8(r.IntN(4)) }
		},
		Status: func(*tallyState) string { return "counting\x1b[2J" },
		Bug:    cli.Bug[tallyState]{System: "count", Plant: func(s *tallyState) { s.Sum++ }},
	}
}

func TestMain(m *testing.M) {
	trio := tally
	trio.Name = "../trio"
	newer := tally
	newer.Version = "2"

	crowdDemo := tallyDemo(2)
	crowdDemo.Mode = cli.Lockstep
	crowdDemo.Players = cli.Range{Min: 2, Default: 3, Max: 16}
	crowdDemo.Units = cli.Range{Min: 1, Default: 5, Max: 9}
	crowdDemo.Status = nil
	crowd := tally
	crowd.Name = "crowd"
	crowd.Init = func(s *tallyState, m kernel.Match) error {
		if m.Seed == 7 {
			return errors.New("seven units")
		}
		return tally.Init(s, m)
	}
	programs := map[string]func(){
		"isotick": func() {
			cli.Main(cli.NewGame(tally).WithDemo(tallyDemo(2)), cli.NewGame(trio).WithDemo(tallyDemo(3)))
		},
		"crowd": func() { cli.Main(cli.NewGame(crowd).WithDemo(crowdDemo)) },
		"both": func() {
			cli.Main(cli.NewGame(tally).WithDemo(tallyDemo(2)), cli.NewGame(crowd).WithDemo(crowdDemo))
		},
		"newer":  func() { cli.Main(cli.NewGame(newer)) },
		"veiled": func() { cli.Main(tallyWithBots, veiledWithBots) },
	}
	maps.Copy(programs, farmPrograms)
	testscript.Main(m, programs)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or the race detector adds a second to each command
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "soak" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return testkit.Soak(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status CODE COMMAND... runs a command and checks its exit code.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("got %s, want %s", got, args[0])
				}
			},
			// json checks that stdout is one JSON value and nothing else.
			"json": func(ts *testscript.TestScript, _ bool, _ []string) {
				if !json.Valid([]byte(ts.ReadFile("stdout"))) {
					ts.Fatalf("stdout is not JSON")
				}
			},
			// cut FILE removes a file's last byte.
			"cut": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-1)))
			},
			// await FILE waits until a file has something in it.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				for range 3000 {
					if info, err := os.Stat(ts.MkAbs(args[0])); err == nil && info.Size() > 0 {
						return
					}
					time.Sleep(10 * time.Millisecond)
				}
				ts.Fatalf("%s stayed empty", args[0])
			},
		},
	})
}
