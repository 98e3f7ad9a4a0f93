package ice

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// A browser speaks SDP, and the signals carry only what varies in it. Each browser makes an offer, and writes the other end's answer
// itself from the first signal. So either end may begin, and another member cannot have the browser negotiate anything but the data
// channel. Two browsers both claim ICE's controlling role, which its tie-breaker settles (RFC 8445, section 7.3.1.1).

// description is the part of a browser's offer that its answer depends on, or that the other end must know.
type description struct {
	mid, ufrag, password string
	certificate          []byte
}

func parseOffer(sdp string) (description, error) {
	var d description
	for line := range strings.Lines(sdp) {
		attribute, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch attribute {
		case "a=mid":
			d.mid = value
		case "a=ice-ufrag":
			d.ufrag = value
		case "a=ice-pwd":
			d.password = value
		case "a=fingerprint":
			if digits, found := strings.CutPrefix(value, "sha-256 "); found {
				d.certificate, _ = hex.DecodeString(strings.ReplaceAll(digits, ":", "")) // The length is checked below.
			}
		}
	}
	if d.mid == "" || d.ufrag == "" || d.password == "" || len(d.certificate) != sha256.Size {
		return d, errors.New("this browser's offer lacks ICE credentials or a SHA-256 fingerprint")
	}
	return d, nil
}

// answer returns the other end's answer to the offer. With theyDial, that end is the DTLS client.
func (d description) answer(s protocol.Signal, theyDial bool) (string, error) {
	if !isICEText(s.Ufrag) || !isICEText(s.Password) || len(s.Certificate) != sha256.Size {
		return "", errors.New("its signal is unusable: it lacks ICE credentials or a certificate")
	}
	setup := "passive"
	if theyDial {
		setup = "active"
	}
	lines := []string{
		"v=0",
		"o=- 0 0 IN IP4 127.0.0.1",
		"s=-",
		"t=0 0",
		"a=group:BUNDLE " + d.mid,
		"m=application 9 UDP/DTLS/SCTP webrtc-datachannel",
		"c=IN IP4 0.0.0.0",
		"a=mid:" + d.mid,
		"a=ice-ufrag:" + s.Ufrag,
		"a=ice-pwd:" + s.Password,
		"a=ice-options:trickle",
		"a=fingerprint:sha-256 " + strings.ReplaceAll(fmt.Sprintf("% X", s.Certificate), " ", ":"),
		"a=setup:" + setup,
		fmt.Sprint("a=sctp-port:", sctpPort),
		fmt.Sprint("a=max-message-size:", protocol.MaxPacket),
	}
	return strings.Join(lines, "\r\n") + "\r\n", nil
}

// isICEText reports whether text is made of RFC 8839's ice-char, and so cannot add a line to a description.
func isICEText(text string) bool {
	const iceChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	return text != "" && len(text) <= 256 && strings.Trim(text, iceChars) == ""
}

// allowsCandidate is allows for a candidate as a signal has it. A browser hides its address on the home network behind an mDNS name,
// which another browser there can look up.
func (c Config) allowsCandidate(text string) bool {
	const transportField, addressField = 2, 4
	fields := strings.Split(text, " ")
	if len(fields) <= addressField || strings.ContainsAny(text, "\r\n") || !strings.EqualFold(fields[transportField], "udp") {
		return false
	}
	address := fields[addressField]
	if strings.HasSuffix(address, ".local") {
		return !c.Loopback
	}
	return c.allows(net.ParseIP(address))
}
