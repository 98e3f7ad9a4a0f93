package quicnet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

func sampleTicket() quicnet.Ticket {
	return quicnet.Ticket{Game: "Señor Chess", Token: "Open Sesame", Servers: []quicnet.Server{
		{ID: 1, Fingerprint: quicnet.Fingerprint{1}, Address: "game.example:7790"},
		{ID: 300, Fingerprint: quicnet.Fingerprint{2}, Address: "[2001:db8::1]:7791"},
	}}
}

func TestTicketSurvivesAChat(t *testing.T) {
	want := sampleTicket()
	text := testkit.Must(want.Encode())
	for _, pasted := range []string{text, strings.ToUpper(text), "\uFEFF“" + text[:60] + "\r\n" + text[60:] + "”.\n"} {
		if got, err := quicnet.ParseTicket(pasted); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %#v, %v", pasted, got, err)
		}
	}
}

func TestCutTicketIsRefusedAndNotQuoted(t *testing.T) {
	text := testkit.Must(sampleTicket().Encode())
	secret := text[strings.LastIndex(text, "/")+1:]
	for end := range len(text) {
		if _, err := quicnet.ParseTicket(text[:end]); err == nil || strings.Contains(err.Error(), secret[:8]) {
			t.Fatalf("its first %d bytes give %v", end, err)
		}
	}
}

func TestOnlyEncodeShowsTheToken(t *testing.T) {
	ticket := sampleTicket()
	var shown bytes.Buffer
	fmt.Fprintf(&shown, "%v %+v %#v %v", ticket, &ticket, ticket, []quicnet.Ticket{ticket})
	shown.Write(testkit.Must(json.Marshal(ticket)))
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("joining", "ticket", ticket)
	if text := shown.String(); strings.Contains(text, "Sesame") || strings.Count(text, "game.example") != 6 {
		t.Errorf("it shows as %s", text)
	}
}

func TestUselessTicketIsNotEncoded(t *testing.T) {
	for want, spoil := range map[string]func(*quicnet.Ticket){
		"has 0 servers":       func(t *quicnet.Ticket) { t.Servers = nil },
		"its token 1025":      func(t *quicnet.Ticket) { t.Token = strings.Repeat("x", quicnet.MaxTicketText+1) },
		"no other server":     func(t *quicnet.Ticket) { t.Servers[1].Fingerprint = t.Servers[0].Fingerprint },
		"clients should dial": func(t *quicnet.Ticket) { t.Servers[1].Address = "0.0.0.0:7790" },
	} {
		ticket := sampleTicket()
		spoil(&ticket)
		_, err := ticket.Encode()
		testkit.WantError(t, err, want)
	}
}

// openServer gives every stranger the ID 50, or refuses them all.
func openServer(t *testing.T, id peer.ID, admits bool) quicnet.Server {
	e := testkit.Must(quicnet.Listen(quicnet.Config{Self: id, Linger: -1}))
	t.Cleanup(func() { _ = e.Close() })
	e.Open(func(quicnet.Fingerprint) (peer.ID, bool) { return 50, admits })
	return quicnet.Server{ID: id, Fingerprint: e.Peer().Fingerprint, Address: e.Addr().String()}
}

func TestTicketLeadsPastASilentServerAndAnIdleSuccessor(t *testing.T) {
	t.Parallel()
	silent := testkit.Must(net.ListenPacket("udp4", "127.0.0.1:0"))
	defer func() { _ = silent.Close() }()
	dead := quicnet.Server{ID: 1, Fingerprint: quicnet.Fingerprint{1}, Address: silent.LocalAddr().String()}
	ticket := quicnet.Ticket{Servers: []quicnet.Server{dead, openServer(t, 2, false), openServer(t, 3, true)}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	e, answered, err := ticket.Dial(ctx, quicnet.Config{Linger: -1})
	testkit.OK(t, err)
	defer func() { _ = e.Close() }()
	if answered != 3 || e.Self() != 50 {
		t.Errorf("peer %d gave it the ID %d", answered, e.Self())
	}
	for _, id := range ticket.IDs() {
		if _, added := e.Status(id); !added {
			t.Errorf("peer %d was not added", id)
		}
	}
}

func TestFirstServersRefusalEndsTheDial(t *testing.T) {
	ticket := quicnet.Ticket{Servers: []quicnet.Server{openServer(t, 1, false), openServer(t, 2, false)}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, _, err := ticket.Dial(ctx, quicnet.Config{}); !errors.Is(err, quicnet.ErrRefused) || ctx.Err() != nil {
		t.Errorf("got %v", err)
	}
}
