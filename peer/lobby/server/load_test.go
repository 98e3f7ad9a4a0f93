package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const (
	loadServerVariable = "ISOTICK_LOAD_SERVER"
	loadNATSVariable   = "ISOTICK_LOAD_NATS"
)

// TestMain can be a benchmark's server, which has a process of its own so that the memory is its alone, and so that it can be killed.
func TestMain(m *testing.M) {
	if os.Getenv(loadServerVariable) == "" {
		m.Run()
		return
	}
	s, err := New(Options{Countdown: -1, Relay: Relay{Listen: "127.0.0.1:0"}, NATS: NATS{URL: os.Getenv(loadNATSVariable)}})
	if err != nil {
		panic(err)
	}
	fmt.Println(httptest.NewServer(s).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// process is a server in a process of its own.
type process struct {
	url  string
	kill func()
}

// startProcesses starts one server by itself, or several nodes on three NATS servers.
func startProcesses(b *testing.B, count int) (all []process) {
	var natsURL string
	if count > 1 {
		natsURL = natstest.Start(b, 3).URL()
	}
	for range count {
		child := exec.Command(os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), loadServerVariable+"=1", loadNATSVariable+"="+natsURL), os.Stderr
		testkit.Must(child.StdinPipe())
		stdout := testkit.Must(child.StdoutPipe())
		testkit.OK(b, child.Start())
		kill := sync.OnceFunc(func() {
			testkit.OK(b, child.Process.Kill())
			_ = child.Wait() // It reports the kill.
		})
		b.Cleanup(kill)
		line, err := bufio.NewReader(stdout).ReadString('\n')
		testkit.OK(b, err)
		all = append(all, process{strings.TrimSpace(line), kill})
	}
	return all
}

// BenchmarkLoad holds clients in running matches of two. With three nodes the two of a match come to different ones.
func BenchmarkLoad(b *testing.B) {
	for _, c := range []struct{ nodes, clients, together int }{{1, 10_000, 1}, {1, 10_000, 64}, {1, 10_000, 2000}, {3, 2000, 1}, {3, 2000, 64}} {
		b.Run(fmt.Sprintf("nodes=%d/clients=%d/together=%d", c.nodes, c.clients, c.together), func(b *testing.B) {
			for b.Loop() {
				load(b, startProcesses(b, c.nodes), c.clients, c.together)
			}
		})
	}
}

func load(b *testing.B, nodes []process, count, together int) {
	empty := scrape(b, nodes...)
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	began := time.Now()
	clients := arrive(ctx, b, nodes, count, together)
	all := time.Since(began)

	full := scrape(b, nodes...)
	if rooms, open := full["isotick_lobby_rooms"], full["isotick_lobby_connections"]; int(rooms) != count/2 || int(open) != count {
		b.Fatalf("the servers hold %v clients in %v rooms", open, rooms)
	}
	var times []time.Duration
	for _, c := range clients {
		times = append(times, c.joinTime)
	}
	const resident = "process_resident_memory_bytes"
	slices.Sort(times)
	b.ReportMetric(times[count/2].Seconds()*1e3, "join-p50-ms")
	b.ReportMetric(times[count*99/100].Seconds()*1e3, "join-p99-ms")
	b.ReportMetric(all.Seconds(), "all-started-s")
	b.ReportMetric(full[resident]/1e6, "resident-MB")
	b.ReportMetric((full[resident]-empty[resident])/1e3/float64(count), "kB/client")
}

// loadClient speaks the protocol, and makes no link to its opponent.
type loadClient struct {
	key      identity.Key
	join     protocol.Join
	conn     *websocket.Conn
	joinTime time.Duration
	start    *protocol.Start
	lost     chan struct{} // closed when the connection of that start ends
}

// arrive has so many clients arriving at a time, and returns when all their matches have started.
func arrive(ctx context.Context, b *testing.B, nodes []process, count, together int) []*loadClient {
	var started sync.WaitGroup
	clients, errs := make([]*loadClient, count), make([]error, count)
	turns := make(chan struct{}, together)
	for i := range count {
		join := protocol.Join{Protocol: protocol.Protocol, Level: protocol.Level, Game: "duel", Room: fmt.Sprint("ROOM-", i/2), Ready: true}
		clients[i] = &loadClient{key: identity.New(), join: join}
		turns <- struct{}{}
		started.Go(func() {
			welcomed := sync.OnceFunc(func() { <-turns })
			defer welcomed()
			errs[i] = clients[i].play(ctx, nodes[i%len(nodes)].url, welcomed)
		})
	}
	started.Wait()
	testkit.OK(b, errors.Join(errs...))
	return clients
}

// play returns at the start of the match. The connection stays open until ctx ends.
func (c *loadClient) play(ctx context.Context, url string, welcomed func()) error {
	dialed := time.Now()
	conn, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial owns it
	if err != nil {
		return err
	}
	c.conn = conn
	context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
	for {
		event, err := c.read(ctx)
		switch {
		case err != nil:
			return err
		case event.Challenge != nil:
			c.join.Proof = testkit.Must(c.key.Sign(event.Challenge.Nonce))
			if err := conn.Write(ctx, websocket.MessageText, testkit.Must(json.Marshal(protocol.Request{Join: &c.join}))); err != nil {
				return err
			}
		case event.Welcome != nil:
			c.joinTime = time.Since(dialed)
			welcomed()
		case event.Start != nil:
			c.start = event.Start
			c.lost = make(chan struct{})
			go c.listen(ctx)
			return nil
		}
	}
}

func (c *loadClient) read(ctx context.Context) (event protocol.Event, err error) {
	_, data, err := c.conn.Read(ctx)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	if err == nil && event.Error != nil {
		err = event.Error
	}
	return event, err
}

// listen answers pings until the connection is lost.
func (c *loadClient) listen(ctx context.Context) {
	defer close(c.lost)
	for {
		if _, err := c.read(ctx); err != nil {
			return
		}
	}
}

// scrape returns the sums of the servers' metrics.
func scrape(b *testing.B, nodes ...process) map[string]float64 {
	values := map[string]float64{}
	for _, node := range nodes {
		response, err := http.Get(node.url + "/metrics")
		testkit.OK(b, err)
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			var name string
			var value float64
			if _, err := fmt.Sscan(lines.Text(), &name, &value); err == nil {
				values[name] += value
			}
		}
		testkit.OK(b, response.Body.Close())
	}
	return values
}

// BenchmarkFailover kills one node of three under 2,000 clients. Each that loses its connection or its home joins another node.
func BenchmarkFailover(b *testing.B) {
	const count = 2000
	for b.Loop() {
		nodes := startProcesses(b, 3)
		ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
		defer cancel()
		clients := arrive(ctx, b, nodes, count, 64)
		homeless := scrape(b, nodes[0])["isotick_lobby_rooms"]

		killed := time.Now()
		nodes[0].kill()
		var returning sync.WaitGroup
		times, errs := make([]time.Duration, count), make([]error, count)
		for i, c := range clients {
			returning.Go(func() {
				select {
				case <-c.lost:
					errs[i] = c.comeBack(ctx, nodes[1+i%2].url)
					times[i] = time.Since(killed)
				case <-time.After(10 * time.Second):
				}
			})
		}
		returning.Wait()
		testkit.OK(b, errors.Join(errs...))

		left := scrape(b, nodes[1:]...)
		if open := left["isotick_lobby_connections"]; open != count {
			b.Fatalf("%v clients are connected", open)
		}
		b.ReportMetric(homeless, "rooms-moved")
		b.ReportMetric(count/2-left["isotick_lobby_rooms"], "rooms-lost")
		b.ReportMetric(slices.Max(times).Seconds(), "last-return-s")
	}
}

func (c *loadClient) comeBack(ctx context.Context, url string) error {
	before := c.start
	c.join.Return, c.join.Match = true, before.MatchID
	if err := c.play(ctx, url, func() {}); err != nil {
		return err
	}
	if c.start.MatchID != before.MatchID || c.start.Seed != before.Seed || !slices.Equal(c.start.Owners, before.Owners) {
		return fmt.Errorf("room %s had the match %+v, and has %+v", c.join.Room, before, c.start)
	}
	return nil
}

// discard is the outlet of a client that reads all at once.
type discard struct{ bytes *atomic.Int64 }

func (d discard) write(_ context.Context, data []byte) error {
	d.bytes.Add(int64(len(data)))
	return nil
}

func (discard) closeWith(*protocol.Error) {}

// BenchmarkRosterChange has one member of a room get ready, and all be told.
func BenchmarkRosterChange(b *testing.B) {
	for _, size := range []int{25, 50, 100, 200} {
		b.Run(fmt.Sprint("members=", size), func(b *testing.B) {
			s := testkit.Must(New(Options{}))
			defer func() { testkit.OK(b, s.Close()) }()
			var sent atomic.Int64
			var last *client
			for range size {
				last = s.newClient("", netip.Addr{})
				last.modern.Store(true)
				last.attach(discard{&sent})
				join := &protocol.Join{Level: protocol.Level, Game: "turf", Room: "A", Seats: size, Setup: protocol.Setup{Netcode: protocol.Hosted}}
				if err := s.join(last, &room.Applicant{Key: identity.New().Fingerprint(), Join: join}); err != nil {
					b.Fatal(err)
				}
			}
			time.Sleep(100 * time.Millisecond)
			sent.Store(0)
			ready := false
			for b.Loop() {
				ready = !ready
				if err := s.handle(last, protocol.Request{Ready: &ready}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(sent.Load())/float64(b.N*size), "bytes/member")
		})
	}
}
