package replica_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// largeMatch is the large-state workload, which its server plays from the start.
type largeMatch struct {
	b       *testing.B
	net     *netsim.Network
	game    kernel.Game[largemap.Paged, largemap.Input]
	rules   replica.Rules[largemap.Paged]
	server  *session.Session[largemap.Paged, largemap.Input]
	clients []*replica.Client[largemap.Paged, largemap.Input]
	// These hold the milliseconds of each Update.
	serverTimes, clientTimes []float64
}

func newLargeMatch(b *testing.B, size, clients int) *largeMatch {
	m := &largeMatch{b: b, net: netsim.New(1, usualLink), game: largemap.PagedGame(size)}
	m.game.MaxSeats, m.rules.Bytes = kernel.SeatLimit, 64_000
	c := m.config(serverID)
	c.Match.Seats, c.Owners = 1+clients, make([]peer.ID, 1+clients)
	c.Owners[0], c.Admit = serverID, func(peer.ID, []kernel.Seat) bool { return true }
	m.server = testkit.Must(replica.Serve(m.game, m.rules, c, replica.ServerOptions{Seed: secretSeed}))
	for range 60 {
		m.step()
	}
	for id := range peer.ID(clients) {
		m.clients = append(m.clients, testkit.Must(replica.Join(m.game, m.rules, m.config(id+1), replica.Options{Server: serverID, AnySeat: true})))
	}
	m.serverTimes = nil
	return m
}

func (m *largeMatch) config(id peer.ID) session.Config[largemap.Paged, largemap.Input] {
	return session.Config[largemap.Paged, largemap.Input]{
		Transport: m.net.Endpoint(id),
		Input:     func(kernel.Seat, kernel.Tick) largemap.Input { return largemap.Input{} },
	}
}

func (m *largeMatch) step() {
	m.net.Advance(frame)
	m.serverTimes = append(m.serverTimes, m.time(m.server.Update))
	for _, c := range m.clients {
		m.clientTimes = append(m.clientTimes, m.time(c.Update))
	}
}

func (m *largeMatch) time(update func(time.Time) error) float64 {
	began := time.Now()
	testkit.OK(m.b, update(m.net.Now()))
	return milliseconds(time.Since(began))
}

func (m *largeMatch) untilAllStart() {
	for _, c := range m.clients {
		for !c.Started() {
			m.step()
		}
	}
}

// BenchmarkLargeMapJoin gives the server's longest Update while clients download the map. Every run does the same work in each
// Update, so the quickest of several leaves out what other processes have cost.
func BenchmarkLargeMapJoin(b *testing.B) {
	for _, clients := range []int{1, 4} {
		b.Run(fmt.Sprintf("clients=%d", clients), func(b *testing.B) {
			var quickest []float64
			for b.Loop() {
				m := newLargeMatch(b, largemap.Size, clients)
				m.untilAllStart()
				if quickest == nil {
					quickest = m.serverTimes
				}
				for i := range min(len(quickest), len(m.serverTimes)) {
					quickest[i] = min(quickest[i], m.serverTimes[i])
				}
				b.ReportMetric(float64(m.clients[0].Stats().Bytes)/1e6, "MB/client")
			}
			b.ReportMetric(slices.Max(quickest), "ms/longest-Update")
			b.ReportMetric((time.Duration(len(quickest)) * frame).Seconds(), "s/join")
		})
	}
}

// BenchmarkLargeMapFrame gives a client's mean Update. Its prediction makes the workload's writes too.
func BenchmarkLargeMapFrame(b *testing.B) {
	for _, size := range []int{largemap.Size / 8, largemap.Size} {
		b.Run(fmt.Sprintf("MiB=%d", size>>20), func(b *testing.B) {
			m := newLargeMatch(b, size, 1)
			m.untilAllStart()
			for range 300 {
				m.step()
			}
			m.clientTimes = nil
			for b.Loop() {
				m.step()
			}
			b.ReportMetric(sum(m.clientTimes)/float64(b.N), "ms/frame")
		})
	}
}
