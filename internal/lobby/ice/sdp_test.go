package ice

import (
	"bytes"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestAnAnswerCarriesTheSignalAndNothingElse(t *testing.T) {
	signal := protocol.Signal{Ufrag: "a+b/", Password: "0123456789abcdefghijklmn", Certificate: bytes.Repeat([]byte{0xAB}, 32)}
	offer := description{mid: "0"}
	read := testkit.Must(parseOffer(testkit.Must(offer.answer(signal, true))))
	if read.ufrag != signal.Ufrag || read.password != signal.Password || !bytes.Equal(read.certificate, signal.Certificate) {
		t.Errorf("the answer holds %+v", read)
	}
	for name, spoil := range map[string]func(*protocol.Signal){
		"a line in the ufrag":    func(s *protocol.Signal) { s.Ufrag = "abcd\r\nm=video" },
		"a line in the password": func(s *protocol.Signal) { s.Password += "\nabc" },
		"a long password":        func(s *protocol.Signal) { s.Password = strings.Repeat("a", 300) },
		"no certificate":         func(s *protocol.Signal) { s.Certificate = nil },
	} {
		spoiled := signal
		spoil(&spoiled)
		if _, err := offer.answer(spoiled, true); err == nil {
			t.Errorf("a signal with %s is taken", name)
		}
	}
}

func TestABrowserChecksOnlyCandidatesOfTheRightScope(t *testing.T) {
	for candidate, want := range map[string][2]bool{ // elsewhere, on loopback
		"1 1 udp 9 203.0.113.9 5000 typ srflx":     {true, false},
		"1 1 UDP 9 127.0.0.1 5000 typ host":        {false, true},
		"1 1 udp 9 4b1d.local 5000 typ host":       {true, false},
		"1 1 udp 9 example.org 5000 typ host":      {},
		"1 1 udp 9 169.254.1.1 5000 typ host":      {},
		"1 1 tcp 9 203.0.113.9 22 typ host":        {},
		"1 1 udp 9 203.0.113.9 5000 typ host\na=b": {},
		"1 1 udp": {},
	} {
		if got := [2]bool{Config{}.allowsCandidate(candidate), Config{Loopback: true}.allowsCandidate(candidate)}; got != want {
			t.Errorf("%q: got %v, want %v", candidate, got, want)
		}
	}
}
