package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// Run says how to play a script.
type Run struct {
	From   *replays.Replay         // if not nil, it gives the match, and the state at the script's first tick
	Trim   bool                    // rows after the end of the match are no error
	OnTick func(kernel.Tick) error // optional; an error stops the run

	Keyframes time.Duration // as in recorder.Meta
}

// Outcome describes the replay that Play wrote.
type Outcome struct {
	Match kernel.Match
	Start kernel.Tick
	Ticks int64
	Ended bool
	Hash  uint64
}

// Play runs a script and writes its replay.
func Play[S, I any](w io.Writer, g kernel.Game[S, I], r *Reader, run Run) (out Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = at(r.Line(), "", fmt.Errorf("the game panicked: %v", cause))
		}
	}()
	input, err := schema.For[I]()
	if err != nil {
		return out, err
	}
	out.Match, err = matchOf(r, run.From, cmp.Or(g.MaxSeats, kernel.MaxSeats))
	if err != nil {
		return out, err
	}
	if err := r.Bind(input.Description(), out.Match.Seats); err != nil {
		return out, err
	}
	var row Row
	if run.From != nil {
		row.Tick = int64(run.From.Start())
	}
	err = r.Next(&row)
	if errors.Is(err, io.EOF) {
		return out, at(r.header, "", errors.New("it has no ticks; add a row under the header"))
	}
	if err != nil {
		return out, err
	}
	out.Start = kernel.Tick(row.Tick)
	sim, err := start(g, r, run.From, out)
	if err != nil {
		return out, err
	}
	rec, err := recorder.New(w, g, sim, recorder.Meta{Mode: "script", Keyframes: run.Keyframes})
	if err != nil {
		return out, err
	}
	p := player[S, I]{Run: run, script: r, input: input, sim: sim, recorder: rec, inputs: make([]I, out.Match.Seats)}
	if err := p.playFrom(&row); err != nil {
		return out, err
	}
	out.Ticks = int64(sim.Tick() - out.Start)
	out.Ended = sim.Ended()
	out.Hash = sim.Hash()
	return out, rec.Close()
}

// player steps a simulation by the rows of a script, and records it.
type player[S, I any] struct {
	Run
	script   *Reader
	input    *schema.Type[I]
	sim      *kernel.Sim[S, I]
	recorder *recorder.Recorder[S, I]
	inputs   []I
}

// playFrom plays a row, and then the rest of the script.
func (p *player[S, I]) playFrom(row *Row) error {
	for !p.sim.Ended() {
		if err := p.step(row); err != nil {
			return err
		}
		err := p.script.Next(row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	if p.Trim {
		return nil
	}
	return at(p.script.Line(), "", fmt.Errorf("the match ended on tick %d; delete the rows from here on, or pass --trim", row.Tick-1))
}

func (p *player[S, I]) step(row *Row) error {
	for seat := range row.Present.All() {
		if err := p.input.Decode(row.Inputs[seat], &p.inputs[seat]); err != nil {
			return at(p.script.Line(), fmt.Sprint("seat ", seat), err)
		}
	}
	c := control.Of(p.sim)
	c.Present, c.Fresh = row.Present, row.Fresh
	p.sim.Step(p.inputs)
	p.recorder.SetFresh(row.Fresh)
	if err := p.recorder.Tick(row.Inputs, p.sim, p.sim.Hash()); err != nil {
		return err
	}
	if p.OnTick == nil {
		return nil
	}
	return p.OnTick(p.sim.Tick())
}

func matchOf(r *Reader, from *replays.Replay, maxSeats int) (kernel.Match, error) {
	base := kernel.Match{Seats: r.Seats}
	if from != nil {
		base = from.Info().Match
	}
	s := r.Settings
	m := kernel.Match{Seats: *cmp.Or(s.Seats, &base.Seats), Seed: *cmp.Or(s.Seed, &base.Seed), Options: base.Options}
	if s.Options != nil {
		m.Options = []byte(*s.Options)
	}
	if name := differingSetting(m, base); from != nil && name != "" {
		return m, r.AtSetting(name, fmt.Errorf("the setting %s differs from that of the --from replay; name the right replay, or remove the setting", name))
	}
	if m.Seats > maxSeats {
		return m, r.AtSetting("seats", fmt.Errorf("it has %d seats, and a match of this game has 1 to %d; remove some, or raise Game.MaxSeats", m.Seats, maxSeats))
	}
	if m.Seats < 1 {
		return m, at(r.header, "", fmt.Errorf("it has %d seats, and a match has 1 to %d; give each one a column, from seat0 on", m.Seats, maxSeats))
	}
	return m, nil
}

// differingSetting names the first setting in which two matches differ, if any.
func differingSetting(a, b kernel.Match) string {
	switch {
	case a.Seats != b.Seats:
		return "seats"
	case a.Seed != b.Seed:
		return "seed"
	case string(a.Options) != string(b.Options):
		return "options"
	}
	return ""
}

// start returns the simulation just before the script's first tick.
func start[S, I any](g kernel.Game[S, I], r *Reader, from *replays.Replay, o Outcome) (*kernel.Sim[S, I], error) {
	want := r.Settings.Start
	switch {
	case from == nil && want != nil:
		return nil, r.AtSetting("start", errors.New("it begins from a saved state; name the replay that it came from with --from"))
	case from == nil && o.Start != 0:
		return nil, at(r.Line(), "tick", fmt.Errorf(
			"it begins at tick %d; number the ticks from 0, or name a replay that reaches that tick with --from", o.Start))
	case from == nil:
		sim, err := kernel.New(g, o.Match)
		if err != nil {
			return nil, r.atMatch(err)
		}
		return sim, nil
	case o.Start < from.Start() || o.Start > from.End():
		return nil, at(r.Line(), "tick", fmt.Errorf(
			"it begins at tick %d, and the --from replay runs from %d to %d", o.Start, from.Start(), from.End()))
	}
	player, err := replays.NewPlayer(g, from)
	if err != nil {
		return nil, err
	}
	if want != nil && !strings.EqualFold(*want, fmt.Sprintf("%016x", player.Hash())) {
		return nil, r.AtSetting("start", errors.New("it came from another replay than the --from one; name that replay, or remove the setting start"))
	}
	if err := player.Seek(o.Start); err != nil {
		return nil, err
	}
	snapshot, err := player.Snapshot()
	if err != nil {
		return nil, err
	}
	return kernel.Load(g, snapshot)
}
