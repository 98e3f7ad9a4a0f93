//go:build unix

package quicnet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

const (
	crowdVariable = "ISOTICK_QUIC_CROWD" // gives the child process its crowd, as JSON
	serverRate    = 60                   // ticks a second
)

// flow is the datagrams of one direction of one link.
type flow struct{ Bytes, Rate int }

// crowd tells the child process what its clients are to do.
type crowd struct {
	Addr   *net.UDPAddr
	Server Fingerprint
	Size   int
	Up     flow
}

// BenchmarkServe serves strangers on loopback, and an operation is one tick. The clients run in a child process, so
// this process's CPU time, and its profile, are the server's alone.
func BenchmarkServe(b *testing.B) {
	if text := os.Getenv(crowdVariable); text != "" {
		runCrowd(b, text)
		return
	}
	for _, size := range []int{50, 200} {
		b.Run(fmt.Sprint(size, "/hosted"), func(b *testing.B) { serveCrowd(b, size, flow{200, 60}, flow{25, 60}) })
		b.Run(fmt.Sprint(size, "/snapshots"), func(b *testing.B) { serveCrowd(b, size, flow{700, 20}, flow{30, 30}) })
	}
}

// usage is what the server has done and spent so far.
type usage struct {
	sent, received, packets, allocations uint64
	cpu                                  time.Duration
}

type benchServer struct {
	*Endpoint
	clients int
	down    flow
	data    []byte
	ticks   int
	usage   usage
}

func (s *benchServer) tick(b *testing.B) {
	for _, ok := s.Receive(); ok; _, ok = s.Receive() {
		s.usage.received++
	}
	s.ticks++
	if s.ticks%(serverRate/s.down.Rate) != 0 {
		return
	}
	for id := range peer.ID(s.clients) {
		if err := s.Send(2+id, peer.Datagram, s.data); err != nil {
			b.Fatal(err)
		}
		s.usage.sent++
	}
}

func (s *benchServer) measure(b *testing.B) usage {
	u := s.usage
	for id := range peer.ID(s.clients) {
		link := status(s.Endpoint, 2+id)
		u.packets += link.Sent.Packets + link.Received.Packets
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	u.allocations = memory.Mallocs
	var spent syscall.Rusage
	testkit.OK(b, syscall.Getrusage(syscall.RUSAGE_SELF, &spent))
	u.cpu = time.Duration(spent.Utime.Nano() + spent.Stime.Nano())
	return u
}

func serveCrowd(b *testing.B, size int, down, up flow) {
	server := &benchServer{Endpoint: open(b, Config{Self: 1}), clients: size, down: down, data: make([]byte, down.Bytes)}
	server.Open(countFrom(2))
	stopCrowd := startCrowd(b, crowd{server.Addr().(*net.UDPAddr), server.Peer().Fingerprint, size, up})
	ticker := time.NewTicker(time.Second / serverRate)
	defer ticker.Stop()
	for range serverRate { // The first second warms up.
		<-ticker.C
		server.tick(b)
	}

	before := server.measure(b)
	for b.Loop() {
		<-ticker.C
		server.tick(b)
	}
	after := server.measure(b)
	goroutines := runtime.NumGoroutine()
	time.Sleep(2 * staleAfter)
	arrived := float64(stopCrowd()) / float64(after.sent)

	// A datagram that was dropped is no work done, so only the share that arrived counts.
	datagrams := arrived*float64(after.sent-before.sent) + float64(after.received-before.received)
	cpu := after.cpu - before.cpu
	b.ReportMetric(float64(cpu.Microseconds())/datagrams, "cpu-µs/datagram")
	b.ReportMetric(cpu.Seconds()/b.Elapsed().Seconds(), "cores")
	b.ReportMetric(datagrams/b.Elapsed().Seconds(), "datagrams/s")
	b.ReportMetric(100*arrived, "%arrived")
	b.ReportMetric(float64(after.packets-before.packets)/datagrams, "packets/datagram")
	b.ReportMetric(float64(after.allocations-before.allocations)/datagrams, "allocs/datagram")
	b.ReportMetric(float64(goroutines), "goroutines")
}

// startCrowd returns once all the clients are up. stop ends them, and returns how many datagrams they received.
func startCrowd(b *testing.B, c crowd) (stop func() uint64) {
	child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkServe$")
	child.Env = append(os.Environ(), crowdVariable+"="+string(testkit.Must(json.Marshal(c))))
	var output strings.Builder
	child.Stdout = &output
	keepAlive := testkit.Must(child.StdinPipe())
	reports := testkit.Must(child.StderrPipe())
	testkit.OK(b, child.Start())
	readCount := func() (count uint64) {
		if _, err := fmt.Fscanln(reports, &count); err != nil {
			b.Fatalf("the clients did not report (%v) and ended with %v:\n%.1000s", err, child.Wait(), output.String())
		}
		return count
	}
	readCount()
	return func() uint64 {
		testkit.OK(b, keepAlive.Close())
		received := readCount()
		testkit.OK(b, child.Wait())
		return received
	}
}

// runCrowd is the child process. It reports a count of datagrams when its clients are up, and when its input has closed.
func runCrowd(b *testing.B, text string) {
	var c crowd
	testkit.OK(b, json.Unmarshal([]byte(text), &c))
	joining, cancel := context.WithTimeout(b.Context(), 20*time.Second)
	defer cancel()
	clients := make([]*Endpoint, c.Size)
	failures := make([]error, c.Size)
	var dialing sync.WaitGroup
	for i := range clients {
		dialing.Go(func() { clients[i], _, failures[i] = Dial(joining, Config{Linger: -1}, c.Addr, c.Server) })
		time.Sleep(5 * ms)
	}
	dialing.Wait()
	testkit.OK(b, errors.Join(failures...))
	for _, e := range clients {
		testkit.OK(b, e.Wait(joining))
	}

	playing, stop := context.WithCancel(b.Context())
	var received atomic.Uint64
	var running sync.WaitGroup
	period := time.Second / time.Duration(c.Up.Rate)
	for i, e := range clients {
		running.Go(func() {
			// Real clients do not send in step, which would let the server handle them all in one wake-up.
			time.Sleep(period * time.Duration(i) / time.Duration(c.Size))
			data := make([]byte, c.Up.Bytes)
			for ticks := time.Tick(period); playing.Err() == nil; <-ticks {
				_ = e.Send(1, peer.Datagram, data) // The server counts those that arrive.
				for _, ok := e.Receive(); ok; _, ok = e.Receive() {
					received.Add(1)
				}
			}
			testkit.OK(b, e.Close())
		})
	}
	fmt.Fprintln(os.Stderr, received.Load())
	_, _ = io.Copy(io.Discard, os.Stdin)
	stop()
	running.Wait()
	fmt.Fprintln(os.Stderr, received.Load())
}
