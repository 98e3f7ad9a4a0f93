package browser_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func milliseconds(text string) float64 {
	return testkit.Must(time.ParseDuration(text)).Seconds() * 1000
}

// BenchmarkStart reports the time from a full room to a browser's first tick, with everything on loopback.
func BenchmarkStart(b *testing.B) {
	for _, network := range []string{"with a network", "offline"} {
		b.Run(network, func(b *testing.B) {
			var total float64
			for b.Loop() {
				internet := netns.New(b)
				machine := internet.Host(near, "192.168.1.2")
				if network == "offline" {
					machine.RemoveAddress("192.168.1.2")
				}
				w := startLobby(b, internet, machine, "127.0.0.1", "--allow-origin", "http://"+pageAddress)
				browser := w.browser(machine, "")
				browser.says("waiting")
				w.native(machine)
				total += milliseconds(browser.says("playing after"))
				b.Log(browser.says("playing after"), browser.says("path"))
				browser.Kill()
			}
			b.ReportMetric(total/float64(b.N), "ms-to-play")
		})
	}
}

// BenchmarkStalls reports how long a player stalls in 30 s, at a round trip of 100 ms with 5% loss each way.
func BenchmarkStalls(b *testing.B) {
	for _, netcode := range []string{"rollback", "lockstep"} {
		for _, pair := range []string{"native", "browser", "browsers"} {
			b.Run(netcode+"/"+pair, func(b *testing.B) {
				var total float64
				for b.Loop() {
					total += stalls(b, netcode, pair)
				}
				b.ReportMetric(total/float64(b.N), "ms-stalled")
			})
		}
	}
}

// stalls returns the mean of the two players' stalls, in milliseconds.
func stalls(b *testing.B, netcode, pair string) (mean float64) {
	w := newWorld(b, "--no-websocket-relay")
	args := []string{"-netcode=" + netcode, "-ticks=1800"}
	start := func(inBrowser bool, link netns.Link) player {
		if inBrowser {
			return w.browser(w.home(link), "", args...)
		}
		return w.native(w.home(link), args...)
	}
	players := []player{start(pair != "native", netns.Link{Delay: 50 * time.Millisecond, Loss: 0.05}), start(pair == "browsers", netns.Link{})}
	for _, p := range players {
		p.says("path")
	}
	for _, p := range players {
		mean += milliseconds(p.says("stalled")) / 2
		defer p.Kill()
	}
	return mean
}
