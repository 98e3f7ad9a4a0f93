//go:build !js

package main

import (
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/quicnet"
)

// fakeTab is the address bar and the clipboard of a browser.
type fakeTab struct {
	page      setup.Page
	clipboard string
}

func (t *fakeTab) setAddress(query, own string) string {
	t.page.Query, t.page.Own = query, own
	return "https://site.example/?" + query
}

func (t *fakeTab) copyText(text string) <-chan bool {
	t.clipboard = text
	copied := make(chan bool, 1)
	copied <- true
	return copied
}

func (*fakeTab) downloadLastMatch() error { return io.ErrClosedPipe }

// load starts a program in a tab.
func (p *party) load(tab *fakeTab, identity quicnet.Identity) guest {
	tab.page.Lobby = p.server
	settings := testkit.Must(setup.ParsePage(tab.page))
	settings.Mute = true
	settings.Record = p.t.TempDir() + "/last.replay"
	d := desk{testkit.Must(newApp(settings, identity, tab)), p.t}
	p.t.Cleanup(d.close)
	p.desks = append(p.desks, d)
	return guest{d, p}
}

func TestASecondTabJoinsByTheLinkAndLeavingClearsIt(t *testing.T) {
	p := newParty(t)
	first := &fakeTab{page: setup.Page{Query: "rooms&name=Ann"}}
	ann := p.load(first, quicnet.NewIdentity())
	ann.turn("Game", "turf")
	ann.click("Create a room", "Create", "Copy the link")
	ann.find("Copied")
	code := ann.visit.Status().Code
	if first.page.Query != "join="+code || first.clipboard != "https://site.example/?join="+code {
		t.Fatalf("the query is %q, and the clipboard holds %q", first.page.Query, first.clipboard)
	}

	second := &fakeTab{page: setup.Page{Query: first.page.Query}}
	bob := p.load(second, quicnet.NewIdentity())
	bob.click("Watch instead")
	p.until("a reload would watch too", func() bool { return testkit.Must(setup.ParsePage(second.page)).Spectate })
	if got := bob.visit.Status().Code; got != code {
		t.Errorf("the second tab is in room %q, want %q", got, code)
	}
	bob.click("Leave the room")
	if second.page.Query != "" {
		t.Errorf("the query is still %q", second.page.Query)
	}
}

func TestTheAddressGetsTheCodeThatTheServerPicks(t *testing.T) {
	p := newParty(t)
	tab := &fakeTab{page: setup.Page{Query: "mode=online"}}
	ann := p.load(tab, quicnet.NewIdentity())
	p.until("the address has a room", func() bool { return testkit.Must(setup.ParsePage(tab.page)).Room != "" })
	ann.hit("Escape")
	if tab.page.Query != "" {
		t.Errorf("the query is still %q", tab.page.Query)
	}
}

func TestIdleStepsKeepAMatchAtItsRate(t *testing.T) {
	d := newDesk(t, t.TempDir(), "--mode bot")
	d.pass(1)
	m := d.scene.(*duelMatch)
	before := m.session.Tick()
	for range 30 {
		d.stepIdle(d.now.Add(time.Second / 30))
	}
	if ran := m.session.Tick() - before; ran < 59 || ran > 61 {
		t.Errorf("%d ticks have run in a second", ran)
	}
}
