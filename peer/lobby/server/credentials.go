package server

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/signal"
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

// credentials returns the ICE servers for a member who is online in a running match.
func (s *Server) credentials(m *member) signal.ICE {
	ttl := s.options.CredentialTTL
	ice := signal.ICE{TTL: int64(ttl / time.Second)}
	add := func(url, secret, user string) {
		server := signal.ICEServer{URL: url}
		if isTURN(url) {
			server.Username = fmt.Sprintf("%d:%s", time.Now().Add(ttl).Unix(), user)
			server.Password = password(secret, server.Username)
		}
		ice.Servers = append(ice.Servers, server)
	}
	if s.relay != nil && m.grant == nil {
		m.grant = s.relay.grant(m.client.local)
	}
	if g := m.grant; g != nil {
		at := netip.AddrPortFrom(g.public, s.relay.addr.Port()).String()
		add("stun:"+at, "", "")
		add("turn:"+at+"?transport=udp", s.relay.secret, g.user)
	}
	for _, url := range s.options.ICEServers {
		add(url, s.options.ICESecret, fmt.Sprintf("%016x-%d", m.room.matchID, m.Peer))
	}
	return ice
}
