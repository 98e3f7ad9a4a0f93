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
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const loadServerVariable = "ISOTICK_LOAD_SERVER"

// TestMain can be the benchmark's server, which has a process of its own so that the memory is its alone.
func TestMain(m *testing.M) {
	if os.Getenv(loadServerVariable) == "" {
		m.Run()
		return
	}
	s, err := New(Options{Countdown: -1, Relay: Relay{Listen: "127.0.0.1:0"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(httptest.NewServer(s).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// BenchmarkLoad holds 2,000 clients in 1,000 running matches. It differs in how many of them are arriving at a time.
func BenchmarkLoad(b *testing.B) {
	for _, together := range []int{1, 64, 2000} {
		b.Run(fmt.Sprint("together=", together), func(b *testing.B) {
			for b.Loop() {
				load(b, 2000, together)
			}
		})
	}
}

func load(b *testing.B, clients, together int) {
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), loadServerVariable+"=1"), os.Stderr
	stdin, err := child.StdinPipe()
	testkit.OK(b, err)
	stdout, err := child.StdoutPipe()
	testkit.OK(b, err)
	testkit.OK(b, child.Start())
	defer func() { testkit.OK(b, errors.Join(stdin.Close(), child.Wait())) }()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	testkit.OK(b, err)
	url := strings.TrimSpace(line)
	empty := scrape(b, url)

	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	var started sync.WaitGroup
	times := make([]time.Duration, clients)
	errs := make([]error, clients)
	turns := make(chan struct{}, together)
	began := time.Now()
	for i := range clients {
		id := identity.New()
		turns <- struct{}{}
		started.Go(func() {
			dialed := time.Now()
			welcomed := sync.OnceFunc(func() {
				times[i] = time.Since(dialed)
				<-turns
			})
			defer welcomed()
			errs[i] = playUntilStart(ctx, url, id, fmt.Sprint("ROOM-", i/2), welcomed)
		})
	}
	started.Wait()
	all := time.Since(began)
	testkit.OK(b, errors.Join(errs...))

	full := scrape(b, url)
	if rooms, open := full["isotick_lobby_rooms"], full["isotick_lobby_connections"]; int(rooms) != clients/2 || int(open) != clients {
		b.Fatalf("the server holds %v clients in %v rooms", open, rooms)
	}
	const resident = "process_resident_memory_bytes"
	slices.Sort(times)
	b.ReportMetric(times[clients/2].Seconds()*1e3, "join-p50-ms")
	b.ReportMetric(times[clients*99/100].Seconds()*1e3, "join-p99-ms")
	b.ReportMetric(all.Seconds(), "all-started-s")
	b.ReportMetric(full[resident]/1e6, "resident-MB")
	b.ReportMetric((full[resident]-empty[resident])/1e3/float64(clients), "kB/client")
}

// playUntilStart leaves the connection open until ctx ends.
func playUntilStart(ctx context.Context, url string, id identity.Key, room string, welcomed func()) error {
	conn, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial owns it
	for err == nil {
		var data []byte
		var event protocol.Event
		_, data, err = conn.Read(ctx)
		if err == nil {
			err = json.Unmarshal(data, &event)
		}
		switch {
		case event.Challenge != nil:
			signed, _ := id.Sign(event.Challenge.Nonce)
			data, _ = json.Marshal(protocol.Request{Join: &protocol.Join{Protocol: protocol.Protocol, Proof: signed, Game: "duel", Room: room, Ready: true}})
			err = conn.Write(ctx, websocket.MessageText, data)
		case event.Welcome != nil:
			welcomed()
		case event.Start != nil:
			conn.CloseRead(ctx)
			return nil
		case event.Error != nil:
			err = event.Error
		}
	}
	return err
}

func scrape(b *testing.B, url string) map[string]float64 {
	response, err := http.Get(url + "/metrics")
	testkit.OK(b, err)
	defer func() { _ = response.Body.Close() }()
	values := map[string]float64{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var name string
		var value float64
		if _, err := fmt.Sscan(lines.Text(), &name, &value); err == nil {
			values[name] = value
		}
	}
	return values
}
