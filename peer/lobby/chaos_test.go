package lobby_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	natsio "github.com/nats-io/nats.go"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/quicnet"
)

// Pairs of players have one rematch after another, while nodes and NATS servers are killed, stopped and cut off. No fault lasts
// as long as a place is held, so every pair must keep its room. The seed chooses the faults, and not their timing.
func TestRoomsSurviveRandomFaults(t *testing.T) {
	if !testkit.Soak() {
		t.Skip("it takes two minutes of real time; set ISOTICK_SOAK=1")
	}
	t.Parallel()
	const pairs, faults, seeds = 6, 8, 12
	testkit.PlaySeeds(t, seeds, func(t *testing.T, seed uint64, events map[string]bool) error {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFleet(t, 1+2*int(seed%2))
			var calm atomic.Bool
			var playing sync.WaitGroup
			for i := range pairs {
				playing.Go(func() {
					if err := newPair(f.config(), i).playUntil(t.Context(), &calm); err != nil {
						t.Errorf("pair %d: %v", i, err)
					}
				})
			}
			random := rand.New(rand.NewPCG(seed, 0))
			for range faults {
				time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
				events[f.harm(random)] = true
			}
			calm.Store(true)
			playing.Wait()
			if !t.Failed() {
				f.checkNothingIsLeft()
			}
		})
		return nil
	})
}

// pair is two players who keep to each other. Every third pair meets by quick match.
type pair struct {
	configs [2]lobby.Config
	last    [2]*lobby.Connection
	played  []uint64
}

func newPair(config lobby.Config, number int) *pair {
	config.Room = fmt.Sprint("PAIR", number)
	if number%3 == 2 {
		config.Room, config.Quick = "", &lobby.Quick{Mode: fmt.Sprint(number)}
	}
	p := &pair{configs: [2]lobby.Config{config, config}}
	for i := range p.configs {
		p.configs[i].Identity, p.configs[i].Data = quicnet.NewIdentity(), fmt.Sprint("player ", i)
	}
	return p
}

// playUntil ends after a match that began when all was calm.
func (p *pair) playUntil(ctx context.Context, calm *atomic.Bool) error {
	defer p.close()
	for final := false; !final; {
		final = calm.Load()
		before := p.last
		if err := p.nextMatch(ctx); err != nil {
			return fmt.Errorf("after %d matches: %w", len(p.played), err)
		}
		if err := p.check(before[0]); err != nil {
			return fmt.Errorf("after %d matches: %w", len(p.played), err)
		}
		p.played = append(p.played, p.last[0].MatchID)
		time.Sleep(rand.N(500 * time.Millisecond))
	}
	return nil
}

// nextMatch has each player try again for as long as the lobby is only out of reach.
func (p *pair) nextMatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	var errs [2]error
	var asking sync.WaitGroup
	for i := range p.configs {
		asking.Go(func() {
			for errs[i] = p.ask(ctx, i); errors.Is(errs[i], lobby.ErrServer) && ctx.Err() == nil; errs[i] = p.ask(ctx, i) {
				time.Sleep(200 * time.Millisecond)
			}
		})
	}
	asking.Wait()
	return errors.Join(errs[:]...)
}

func (p *pair) ask(ctx context.Context, player int) (err error) {
	var c *lobby.Connection
	if last := p.last[player]; last != nil {
		c, err = last.Rematch(ctx)
	} else {
		c, err = lobby.Join(ctx, p.configs[player])
	}
	if err == nil {
		p.last[player] = c
	}
	return err
}

func (p *pair) check(before *lobby.Connection) error {
	a, b := p.last[0], p.last[1]
	switch {
	case slices.Contains(p.played, a.MatchID) || slices.Contains(p.played, b.MatchID):
		return errors.New("a rematch is a match that has been played")
	case a.MatchID != b.MatchID || a.Match.Seed != b.Match.Seed:
		return fmt.Errorf("one code has the matches %d and %d", a.MatchID, b.MatchID)
	case a.Late && b.Late:
		return errors.New("both players are late, so neither begins the match")
	case !slices.Equal(a.Lineup, b.Lineup):
		return fmt.Errorf("the lineups are %v and %v", a.Lineup, b.Lineup)
	case before != nil && !slices.Equal(a.Lineup, before.Lineup):
		return fmt.Errorf("the lineup was %v and is %v", before.Lineup, a.Lineup)
	}
	return nil
}

func (p *pair) close() {
	for _, c := range p.last {
		if c != nil {
			_ = c.Close()
		}
	}
}

// fleet is three nodes behind a load balancer. With one NATS server each node reaches that by a cable.
type fleet struct {
	t       *testing.T
	nats    *natstest.Cluster
	servers int
	cables  [3]*natstest.Cable
	nodes   [3]atomic.Pointer[server.Server]
}

func newFleet(t *testing.T, servers int) *fleet {
	f := &fleet{t: t, nats: natstest.Start(t, servers), servers: servers}
	for i := range f.nodes {
		if servers == 1 {
			f.cables[i] = natstest.NewCable(t, f.nats)
		}
		f.startNode(i)
	}
	return f
}

func (f *fleet) startNode(i int) {
	url := f.nats.URL()
	if f.cables[i] != nil {
		url = f.cables[i].URL()
	}
	s, _ := start(f.t, server.Options{NATS: server.NATS{URL: url}})
	f.nodes[i].Store(s)
}

func (f *fleet) config() lobby.Config {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, i := range rand.Perm(len(f.nodes)) {
			if s := f.nodes[i].Load(); s != nil {
				s.ServeHTTP(w, r)
				return
			}
		}
	}))
	f.t.Cleanup(web.Close)
	return roomAt(web.URL)
}

// harm causes one fault, mends it, and returns its name.
func (f *fleet) harm(random *rand.Rand) (name string) {
	i, lasts := random.IntN(len(f.nodes)), time.Duration(random.IntN(4000))*time.Millisecond
	switch kind := random.IntN(4); {
	case kind == 0:
		name = "a killed node"
		testkit.OK(f.t, f.nodes[i].Swap(nil).Close())
		f.startNode(i)
	case kind == 1:
		name = "a stopped node"
		testkit.OK(f.t, f.nodes[i].Swap(nil).Shutdown(bounded(f.t)))
		f.startNode(i)
	case kind == 2 && f.servers == 1:
		name = "a node cut off from NATS"
		f.cables[i].Pull()
		time.Sleep(lasts)
		f.cables[i].Plug()
	default:
		name = "a restart of NATS"
		f.nats.Stop(i % f.servers)
		time.Sleep(lasts)
		f.nats.Restart(i % f.servers)
	}
	f.t.Log(name)
	return name
}

// checkNothingIsLeft wants no client, and no record that names a living node which has no room. A room may stay for a while,
// since a player who closes it during a reconnection says no goodbye.
func (f *fleet) checkNothingIsLeft() {
	for _, gauge := range []string{"connections", "forwarded", "queued"} {
		testkit.Eventually(f.t, "no "+gauge, func() bool { return f.total(gauge) == 0 })
	}
	conn := testkit.Must(natsio.Connect(f.nats.URL()))
	defer conn.Close()
	js := testkit.Must(conn.JetStream())
	testkit.Eventually(f.t, "a record for each room, and no other", func() bool {
		records, err := heldRecords(js)
		return err == nil && records == f.total("rooms")
	})
}

// heldRecords counts the records whose homes have a lease.
func heldRecords(js natsio.JetStreamContext) (count int, err error) {
	records, err := js.KeyValue("isotick_records")
	if err != nil {
		return 0, err
	}
	leases, err := js.KeyValue("isotick_leases")
	if err != nil {
		return 0, err
	}
	keys, err := records.Keys()
	if err != nil {
		return 0, err
	}
	homes, err := leases.Keys()
	for _, key := range keys {
		entry, err := records.Get(key)
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(homes, func(home string) bool { return strings.HasPrefix(string(entry.Value()), home) }) {
			count++
		}
	}
	return count, err
}

// total adds up one of the nodes' gauges.
func (f *fleet) total(gauge string) (sum int) {
	for i := range f.nodes {
		page := httptest.NewRecorder()
		f.nodes[i].Load().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		_, rest, _ := strings.Cut(page.Body.String(), "\nisotick_lobby_"+gauge+" ")
		var value int
		testkit.Must(fmt.Sscan(rest, &value))
		sum += value
	}
	return sum
}
