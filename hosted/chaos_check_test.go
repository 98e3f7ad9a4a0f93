package hosted_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

func (c *chaos) explain(err error) error {
	if err == nil {
		return nil
	}
	lines := c.story
	for _, a := range c.actors {
		lines = append(lines, fmt.Sprintf("peer %d: stopped %v, done %v, server %d, tick %d, confirmed %d, %v, waits %v, error %v",
			a.ID, a.Stopped, a.Done(), a.Server(), a.Tick(), a.Confirmed(), a.Progress(), a.Waiting(), a.Err))
	}
	return fmt.Errorf("%w\nowners %v, successors %v\n%s", err, c.Config.Owners, c.options.Successors, strings.Join(lines, "\n"))
}

// verify checks each server against a forward run of its log, and each machine against the servers.
func (c *chaos) verify() error {
	logs, err := c.serverLogs()
	if err != nil {
		return err
	}
	for _, a := range c.actors {
		if err := errors.Join(c.verifyError(a), verifyCalls(a), verifyMail(a), c.verifyAgainst(logs, a)); err != nil {
			return fmt.Errorf("peer %d: %w", a.ID, err)
		}
	}
	return nil
}

// serverLogs returns, for each machine that has served, every tick from the start. A successor's log begins as the log of
// the server that had the hash from which it went on.
func (c *chaos) serverLogs() ([][]played, error) {
	servers := slices.DeleteFunc(slices.Clone(c.actors), func(a *actor) bool { return !a.served })
	slices.SortStableFunc(servers, func(a, b *actor) int { return int(a.firstTick - b.firstTick) })
	var logs [][]played
	for _, a := range servers {
		var log []played
		if a.firstTick > 0 {
			inherited := logWith(logs, a.firstTick, a.firstHash)
			if inherited == nil {
				return nil, fmt.Errorf("peer %d took over on tick %d with a state that no server had", a.ID, a.firstTick)
			}
			log = slices.Clone(inherited[:a.firstTick])
		}
		log, err := c.appendUnannounced(log, a)
		if err != nil {
			return nil, err
		}
		for _, p := range a.Played {
			if p.Tick >= max(a.firstTick, a.announced) {
				log = append(log, p)
			}
		}
		if len(log) == 0 {
			continue
		}
		if err := errors.Join(c.verifyForward(log), verifyOrder(log)); err != nil {
			return nil, fmt.Errorf("peer %d as the server: %w", a.ID, err)
		}
		logs = append(logs, log)
	}
	return logs, nil
}

// appendUnannounced adds the ticks that a successor's OnConfirm did not see, with the hashes of a forward run.
func (c *chaos) appendUnannounced(log []played, a *actor) ([]played, error) {
	if len(a.ordered) == 0 {
		return log, nil
	}
	for _, tick := range slices.Sorted(maps.Keys(a.ordered)) {
		log = append(log, a.ordered[tick])
	}
	sim, err := kernel.New(c.Game, c.Config.Match)
	if err != nil {
		return nil, err
	}
	for i := range log {
		log[i].stepOn(sim)
		if log[i].Tick >= a.firstTick {
			log[i].Hash = sim.Hash()
		}
	}
	return log, nil
}

// logWith returns the last of the logs that has a hash before a tick, or nil.
func logWith(logs [][]played, tick kernel.Tick, hash uint64) []played {
	for _, log := range slices.Backward(logs) {
		if int(tick) <= len(log) && log[tick-1].Hash == hash {
			return log
		}
	}
	return nil
}

func (c *chaos) verifyAgainst(logs [][]played, a *actor) error {
	for i, p := range a.Played {
		if i > 0 && p.Tick <= a.Played[i-1].Tick {
			return fmt.Errorf("it confirmed tick %d after tick %d", p.Tick, a.Played[i-1].Tick)
		}
		log := logWith(logs, p.Tick+1, p.Hash)
		if log == nil || log[p.Tick].Present != p.Present || log[p.Tick].Fresh != p.Fresh {
			return fmt.Errorf("its tick %d is no server's", p.Tick)
		}
	}
	if a.Err != nil || !a.Done() {
		return nil
	}
	c.events["an ending"] = true
	log := logWith(logs, a.Confirmed(), a.Hash())
	if log == nil {
		return errors.New("it has ended as no server has")
	}
	if a.expelled && len(a.Told(session.SeatsReleased)) > 0 {
		return nil // A release drops the seat's commands.
	}
	return verifyCommands(log, a.machine)
}

// verifyError checks that a session has ended with an error only for a reason that the story gives.
func (c *chaos) verifyError(a *actor) error {
	switch {
	case a.Err == nil:
	case errors.Is(a.Err, session.ErrRemoved) && (a.expelled || a.served && c.serverLost):
	case errors.Is(a.Err, session.ErrUnreachable) && (a.troubled || c.serverLost):
	case errors.Is(a.Err, session.ErrDesync) && a.errOn > 0 && (a.troubled || c.serverLost):
	default:
		return a.Err
	}
	if len(a.Captures) > 0 && a.errOn == 0 {
		return errors.New("it has desynced with a sound build")
	}
	return nil
}

// verifyCalls checks that Input was asked for each tick once and in order, but for a new beginning that the game was told of.
func verifyCalls(a *actor) error {
	beginnings := len(a.Told(session.Started)) + len(a.Told(session.PeerDropped)) + len(a.Told(session.ServerChanged))
	for seat, ticks := range a.Pulled {
		jumps := 0
		for i := 1; i < len(ticks); i++ {
			if ticks[i] != ticks[i-1]+1 {
				jumps++
			}
			if ticks[i] <= ticks[i-1] && len(a.Told(session.Started)) < 2 || jumps > beginnings {
				return fmt.Errorf("the input of seat %d was asked for tick %d after tick %d", seat, ticks[i], ticks[i-1])
			}
		}
	}
	return nil
}

func verifyMail(a *actor) error {
	next := map[byte]uint32{}
	for _, m := range a.Mail {
		sender, number := m.Data[0], binary.BigEndian.Uint32(m.Data[1:])
		if number < next[sender] {
			return fmt.Errorf("message %d of peer %d came twice or out of order", number, m.From)
		}
		next[sender] = number + 1
	}
	return nil
}

// The simulation proves only as much as its checks notice.
func TestChaosNoticesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(server, client *actor){
		"not that of a forward run": func(server, _ *actor) { server.Played[9].Hash++ },
		"is no server's":            func(_, client *actor) { client.Played[9].Hash++ },
		"commands, of which":        func(_, client *actor) { client.Given = append(client.Given, client.Given[0]+1<<19) },
		"or some twice":             func(_, client *actor) { client.HandedBack = append(client.HandedBack, client.Given[0]) },
		"out of reach":              func(_, client *actor) { client.Err = session.ErrUnreachable },
	} {
		c := newChaos(t, 1, map[string]bool{})
		c.venue = newVenue(t, 1, usualLink, 1)
		c.Game = newGame(120)
		c.startServer()
		client := c.startClient(1, false)
		c.until(10*time.Second, "the match is over", c.over)
		if err := c.verify(); err != nil {
			t.Fatal(err)
		}
		spoil(c.actors[0], client)
		if err := c.verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should say %q", err, want)
		}
	}
}
