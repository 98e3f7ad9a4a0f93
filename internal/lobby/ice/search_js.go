package ice

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall/js"
	"time"

	"github.com/isotick/isotick/internal/jsutil"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// InBrowser says whether this program runs in a browser.
const InBrowser = true

// search is the part of an attempt that a browser has: an RTCPeerConnection with one data channel.
type search struct {
	connection, channel js.Value
	offer               description
	turnServer          string // the first, or "" if there is none
	turnFailure         atomic.Pointer[string]
	relayFound          atomic.Bool
	usesRelay           atomic.Bool

	found   chan string   // this browser's candidates, and then ""
	changed chan struct{} // the channel has opened or closed, or a message has ended a silence
	// silentBeats counts the heartbeats that were sent since a message came. Unlike a clock, it does not blame the other end for a
	// hitch of this page.
	silentBeats atomic.Int32
	heard       atomic.Bool
}

func (a *attempt) relayed() bool { return a.usesRelay.Load() }

func (a *attempt) channelIs(readyState string) bool {
	return a.channel.Get("readyState").String() == readyState
}

func (a *attempt) write(packet []byte) {
	if a.channelIs("open") && a.channel.Get("bufferedAmount").Int() < maxBuffered {
		_ = jsutil.Try(func() { a.channel.Call("send", jsutil.Array(packet)) }) // A failure is a lost packet.
	}
}

func (a *attempt) connect(searching context.Context, servers []protocol.ICEServer) error {
	if err := a.open(servers); err != nil {
		a.pair.hurryTunnel()
		return err
	}
	defer a.connection.Call("close")
	var listeners jsutil.Listeners
	defer listeners.Remove()
	a.listen(&listeners)
	if _, err := jsutil.Await(searching, a.connection.Call("setLocalDescription")); err != nil {
		return fmt.Errorf("this browser made no WebRTC offer: %w", err)
	}
	var err error
	a.offer, err = parseOffer(a.connection.Get("localDescription").Get("sdp").String())
	if err != nil {
		return err
	}
	if err := a.send(searching, nil); err != nil {
		return err
	}
	return a.follow(searching)
}

// open makes the connection and its channel.
func (a *attempt) open(servers []protocol.ICEServer) error {
	// A browser keeps its allocations for as long as the connection, so this end spares the relay until a search has failed.
	spares := a.sparesRelay() && !a.pair.failed.Load()
	var list []any
	for _, s := range servers {
		relays := strings.HasPrefix(strings.ToLower(s.URL), "turn")
		if relays && a.turnServer == "" {
			a.turnServer = s.URL
		}
		if !relays || !spares {
			list = append(list, jsutil.Object{"urls": s.URL, "username": s.Username, "credential": s.Password})
		}
	}
	policy := "all"
	if a.pair.mesh.config.RelayOnly {
		policy = "relay"
		if a.turnServer == "" {
			return errNoRelay
		}
	}
	class := js.Global().Get("RTCPeerConnection")
	if class.Type() != js.TypeFunction {
		return errors.New("this browser has no WebRTC, or it is turned off")
	}
	err := jsutil.Try(func() {
		a.connection = class.New(jsutil.Object{"iceServers": list, "iceTransportPolicy": policy})
		a.channel = a.connection.Call("createDataChannel", "", jsutil.Object{"negotiated": true, "id": channelStream, "ordered": false, "maxRetransmits": 0})
		a.channel.Set("binaryType", "arraybuffer")
	})
	if err != nil {
		return fmt.Errorf("this browser refuses a WebRTC connection: %w", err)
	}
	return nil
}

func (a *attempt) listen(listeners *jsutil.Listeners) {
	a.found, a.changed = make(chan string, 2*maxCandidates), make(chan struct{}, 1)
	listeners.Add(a.connection, "icecandidate", func(event js.Value) {
		candidate := event.Get("candidate")
		if candidate.IsNull() {
			trySend(a.found, "")
		} else if text := candidate.Get("candidate").String(); text != "" {
			trySend(a.found, strings.TrimPrefix(text, "candidate:"))
		}
	})
	listeners.Add(a.connection, "icecandidateerror", func(event js.Value) {
		if strings.HasPrefix(event.Get("url").String(), "turn") {
			a.turnFailure.Store(new(fmt.Sprintf("error %d, %.100q", event.Get("errorCode").Int(), event.Get("errorText").String())))
		}
	})
	listeners.Add(a.channel, "open", func(js.Value) { a.write(heartbeat) })
	listeners.Add(a.channel, "close", func(js.Value) { trySend(a.changed, struct{}{}) })
	listeners.Add(a.channel, "message", func(event js.Value) { a.receive(event.Get("data")) })
}

func (a *attempt) receive(data js.Value) {
	if data.Type() != js.TypeObject {
		return // Text is no packet.
	}
	a.heard.Store(true)
	a.silentBeats.Store(0)
	if !a.is(working) {
		trySend(a.changed, struct{}{})
	}
	var buf [protocol.MaxPacket]byte
	if n := jsutil.CopyBuffer(buf[:], data); n > len(heartbeat) {
		a.pair.mesh.deliver(a.pair, buf[:n])
	}
}

// follow trades signals until a path works or the search ends, and then watches that path.
func (a *attempt) follow(search context.Context) error {
	const beatsOfSilence = int32(silentAfter / heartbeatEvery)
	timeout := search.Done()
	beats := time.NewTicker(heartbeatEvery)
	defer beats.Stop()
	gathered := 0
	for beat := 0; ; {
		var err error
		select {
		case <-a.ctx.Done():
			return nil
		case <-timeout:
			return errors.New(a.diagnose())
		case candidate := <-a.found:
			if candidate == "" && gathered == 0 {
				a.pair.hurryTunnel() // The browser has no socket that it may use.
			}
			gathered++
			err = a.offerCandidate(search, candidate)
		case s := <-a.signals:
			err = a.handleSignal(s)
		case <-a.changed:
		case <-beats.C:
			a.write(heartbeat)
			a.silentBeats.Add(1)
			beat++
			if a.is(working) && beat%int(beatsOfSilence) == 0 {
				a.readRoute() // A browser moves to a better pair of candidates when it finds one.
			}
		}
		answers := a.heard.Load() && a.silentBeats.Load() <= beatsOfSilence
		switch {
		case err != nil:
			return err
		case a.channelIs("closed"):
			a.become(broken)
			return errSilent
		case answers && !a.is(working):
			timeout = nil
			a.become(working)
			a.readRoute()
		case !answers && a.is(working):
			a.become(broken)
		}
		a.noteProgress()
	}
}

func (a *attempt) offerCandidate(ctx context.Context, candidate string) error {
	if strings.Contains(candidate, " typ relay") {
		a.relayFound.Store(true)
	}
	if !a.is(searching) || a.local >= maxCandidates || !a.pair.mesh.config.allowsCandidate(candidate) {
		return nil
	}
	return a.send(ctx, []string{candidate})
}

func (a *attempt) send(ctx context.Context, candidates []string) error {
	return a.sendSignal(ctx, protocol.Signal{Ufrag: a.offer.ufrag, Password: a.offer.password, Certificate: a.offer.certificate, Candidates: candidates})
}

// handleSignal skips candidates that the browser cannot read: a later version may have more kinds.
func (a *attempt) handleSignal(s protocol.Signal) error {
	config := &a.pair.mesh.config
	if !a.answered {
		theyDial := !a.pair.member.Load().Browser || a.pair.id < config.Self
		answer, err := a.offer.answer(s, theyDial)
		if err != nil {
			return err
		}
		if _, err := jsutil.Await(a.ctx, a.connection.Call("setRemoteDescription", jsutil.Object{"type": "answer", "sdp": answer})); err != nil {
			return fmt.Errorf("its signal is unusable: %w", err)
		}
		a.answered = true
	}
	for _, text := range s.Candidates {
		if a.remote >= maxCandidates || !config.allowsCandidate(text) {
			continue
		}
		added := a.connection.Call("addIceCandidate", jsutil.Object{"candidate": "candidate:" + text, "sdpMid": a.offer.mid})
		if _, err := jsutil.Await(a.ctx, added); err == nil {
			a.remote++
		}
	}
	return nil
}

// readRoute notes whether the pair of candidates that is in use has a relay in it.
func (a *attempt) readRoute() {
	report, err := jsutil.Await(a.ctx, a.connection.Call("getStats"))
	if err != nil {
		return
	}
	isRelay := func(id js.Value) bool {
		candidate := report.Call("get", id)
		return candidate.Truthy() && candidate.Get("candidateType").String() == "relay"
	}
	entries := js.Global().Get("Array").Call("from", report.Call("values"))
	for i := range entries.Length() {
		// The standard names the pair in the transport's entry, and Firefox marks the pair itself.
		chosen := entries.Index(i)
		if id := chosen.Get("selectedCandidatePairId"); id.Truthy() {
			chosen = report.Call("get", id)
		} else if !chosen.Get("selected").Truthy() {
			continue
		}
		if chosen.Truthy() {
			a.usesRelay.Store(isRelay(chosen.Get("localCandidateId")) || isRelay(chosen.Get("remoteCandidateId")))
		}
	}
}

// relayTrouble says why the browser has no allocation, or returns "" if it has one.
func (a *attempt) relayTrouble() string {
	failure := a.turnFailure.Load()
	switch {
	case a.relayFound.Load():
		return ""
	case a.turnServer == "":
		return "the server offers no relay; give it one, and check that UDP is allowed"
	case failure != nil:
		return fmt.Sprintf("the relay at %s gave this browser no allocation (%s)", a.turnServer, *failure)
	}
	return fmt.Sprintf("this browser has no allocation at %s; check that the relay runs, and that UDP is allowed", a.turnServer)
}
