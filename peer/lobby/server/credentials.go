package server

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// Credentials have the form that coturn and others check with a shared secret:
//
//	username = expiry in Unix seconds ":" user
//	password = base64(HMAC-SHA1(secret, username))
func password(secret, username string) string {
	mac := hmac.New(sha1.New, []byte(secret))
	mac.Write([]byte(username))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func isTURN(url string) bool { return strings.HasPrefix(strings.ToLower(url), "turn") }

// credentials returns the ICE servers for a member who is online.
func (s *Server) credentials(m *member) protocol.ICE {
	ttl := s.options.CredentialTTL
	ice := protocol.ICE{TTL: int64(ttl / time.Second)}
	add := func(url, secret, user string) {
		server := protocol.ICEServer{URL: url}
		if isTURN(url) {
			server.Username = fmt.Sprintf("%d:%s", time.Now().Add(ttl).Unix(), user)
			server.Password = password(secret, server.Username)
		}
		ice.Servers = append(ice.Servers, server)
	}
	public := m.attachGrant()
	if public.IsValid() {
		at := netip.AddrPortFrom(public, s.relay.addr.Port()).String()
		add("stun:"+at, "", "")
		add("turn:"+at+"?transport=udp", s.relay.secret, m.grant.user)
	}
	for _, url := range s.options.ICEServers {
		add(url, s.options.ICESecret, fmt.Sprintf("%016x-%d", m.room.state.Config().MatchID, m.id))
	}
	return ice
}

// attachGrant lets the member's connection use the built-in relays. It returns the address of STUN and TURN for that
// connection, or the zero value if there is none.
func (m *member) attachGrant() netip.Addr {
	relay := m.room.server.relay
	public := relay.publicFor(m.client)
	if m.grant == nil {
		m.grant = relay.newGrant(&m.room.spectators)
	}
	m.grant.attach(m.client, public)
	return public
}
