package main

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/peer/lobby"
)

// A tab is the browser's page around the program.
type tab interface {
	// setAddress puts a query into the address bar, and keeps another for a reload. It returns the whole link.
	setAddress(query, own string) (link string)
	// copyText asks for text to be put on the clipboard. The answer comes later.
	copyText(text string) (copied <-chan bool)
	// downloadLastMatch offers the last replay as a file.
	downloadLastMatch() error
}

// addressBar keeps a tab's address at the room that the player is in.
type addressBar struct {
	place setup.Place
	link  string // "" outside a room, and on a desktop
}

// updateAddress leaves the address that opened the page alone until the player first enters a room.
func (a *app) updateAddress() {
	if a.tab == nil {
		return
	}
	place := a.place()
	if place == a.address.place {
		return
	}
	link := a.tab.setAddress(a.settings.LinkQuery(place), a.settings.OwnQuery(place))
	a.address = addressBar{place: place}
	if place.Code != "" {
		a.address.link = link
	}
}

// place returns the room that the player is in, or is entering by its code.
func (a *app) place() setup.Place {
	if a.directRoom != nil {
		code := a.directRoom()
		return setup.Place{Code: code, Direct: code != ""}
	}
	if e, isEntering := a.scene.(*entering); isEntering {
		return setup.Place{Code: e.entry.config.Room, Spectating: e.entry.config.Spectate}
	}
	if a.visit == nil {
		return setup.Place{}
	}
	s := a.visit.Status()
	watches := slices.ContainsFunc(s.Members, func(m lobby.Member) bool { return m.ID == s.Self && m.Spectator })
	return setup.Place{Code: s.Code, Spectating: watches}
}

// copyButton copies the room's link, and says how that went.
type copyButton struct {
	label  string
	answer <-chan bool
}

func (b *copyButton) update() {
	select {
	case copied := <-b.answer:
		b.label = "Copied"
		if !copied {
			b.label = "Copying failed"
		}
	default:
	}
}
