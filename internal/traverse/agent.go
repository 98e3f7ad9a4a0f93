package traverse

import (
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5/stdnet"

	"github.com/isotick/isotick/internal/signal"
)

const (
	// The first path to be chosen stays, so each kind waits for the better ones to get through.
	reflexiveWait = 200 * time.Millisecond
	relayWait     = 1500 * time.Millisecond

	checkEvery     = 100 * time.Millisecond
	keepAliveEvery = 500 * time.Millisecond
	// A path this silent is negotiated again. It is still tried until giveUpAfter, since the lobby may be gone.
	silentAfter = 2 * time.Second
	giveUpAfter = 5 * time.Minute
)

func (c Config) newAgent(servers []signal.ICEServer) (*ice.Agent, error) {
	var urls []*stun.URI
	relay := false
	for _, s := range servers {
		url, err := stun.ParseURI(s.URL)
		if err != nil {
			return nil, fmt.Errorf("the server names %.100q, which is no STUN or TURN address: %w", s.URL, err)
		}
		url.Username, url.Password = s.Username, s.Password
		relay = relay || url.Scheme == stun.SchemeTypeTURN || url.Scheme == stun.SchemeTypeTURNS
		urls = append(urls, url)
	}
	kinds, wait := []ice.CandidateType{ice.CandidateTypeHost, ice.CandidateTypeServerReflexive, ice.CandidateTypeRelay}, relayWait
	if c.RelayOnly {
		if !relay {
			return nil, errors.New("only a relay may be used and the server offers none; allow direct paths, or give the server a relay")
		}
		kinds, wait = []ice.CandidateType{ice.CandidateTypeRelay}, 0
	}
	options := []ice.AgentOption{
		ice.WithUrls(urls),
		ice.WithCandidateTypes(kinds),
		ice.WithNetworkTypes([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6}),
		// Where UDP is blocked, a relay may still be reached over TCP.
		ice.WithTURNTransportProtocols([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6, ice.NetworkTypeTCP4, ice.NetworkTypeTCP6}),
		ice.WithMulticastDNSMode(ice.MulticastDNSModeDisabled),
		ice.WithRemoteIPFilter(c.allows),
		ice.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled}),
		ice.WithSrflxAcceptanceMinWait(reflexiveWait),
		ice.WithPrflxAcceptanceMinWait(reflexiveWait),
		ice.WithRelayAcceptanceMinWait(wait),
		ice.WithCheckInterval(checkEvery),
		ice.WithMaxBindingRequests(uint16(attemptTimeout / checkEvery)),
		ice.WithKeepaliveInterval(keepAliveEvery),
		ice.WithDisconnectedTimeout(silentAfter),
		ice.WithFailedTimeout(giveUpAfter),
	}
	network := c.Net
	if network == nil {
		var err error
		if network, err = stdnet.NewNet(); err != nil { // anew for each agent, since the machine may have changed networks
			return nil, fmt.Errorf("listing this machine's addresses: %w", err)
		}
	}
	if c.Loopback {
		network, options = loopback{network}, append(options, ice.WithIncludeLoopback())
	}
	return ice.NewAgentWithOptions(append(options, ice.WithNet(network))...)
}

// allows says whether another member may have this machine send checks to an address.
func (c Config) allows(ip net.IP) bool {
	if c.Loopback {
		return ip.IsLoopback()
	}
	return ip.IsGlobalUnicast() // which includes a home network's addresses
}
