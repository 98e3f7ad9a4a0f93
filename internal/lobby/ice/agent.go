//go:build !js

package ice

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// The first path to be chosen stays, so each kind waits for the better ones to get through.
	reflexiveWait = 200 * time.Millisecond
	relayWait     = 1500 * time.Millisecond
	// When a path is lost the match stands still, and ends if that lasts.
	hurriedRelayWait = 400 * time.Millisecond

	checkEvery     = 100 * time.Millisecond
	keepAliveEvery = 500 * time.Millisecond
	// giveUpAfter is how long a silent path is still tried.
	giveUpAfter = 5 * time.Minute
)

var noLogs = &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled}

func (c Config) parseServers(servers []protocol.ICEServer) ([]*stun.URI, error) {
	var urls []*stun.URI
	for _, s := range servers {
		url, err := stun.ParseURI(s.URL)
		if err != nil {
			return nil, fmt.Errorf("the server names %.100q, which is no STUN or TURN address: %w", s.URL, err)
		}
		url.Username, url.Password = s.Username, s.Password
		urls = append(urls, url)
	}
	if c.RelayOnly && !slices.ContainsFunc(urls, isTURN) {
		return nil, errNoRelay
	}
	return urls, nil
}

// network is made anew for each attempt, since the machine may have changed networks.
func (c Config) network(ctx context.Context) (transport.Net, error) {
	network := c.Net
	if network == nil {
		var err error
		network, err = stdnet.NewNet()
		if err != nil {
			return nil, fmt.Errorf("listing this machine's addresses: %w", err)
		}
	}
	if c.Loopback {
		network = loopback{network}
	}
	return impatient{fewAddresses{network}, ctx}, nil
}

// newAgent returns an agent that gathers no relay candidates itself; see [allocation].
func (c Config) newAgent(network transport.Net, urls []*stun.URI, hurried bool) (*ice.Agent, error) {
	kinds := []ice.CandidateType{ice.CandidateTypeHost, ice.CandidateTypeServerReflexive}
	wait := relayWait
	if hurried {
		wait = hurriedRelayWait
	}
	if c.RelayOnly {
		kinds = []ice.CandidateType{ice.CandidateTypeRelay}
		urls = nil
		wait = 0
	}
	options := []ice.AgentOption{
		ice.WithUrls(urls),
		ice.WithCandidateTypes(kinds),
		ice.WithNetworkTypes([]ice.NetworkType{ice.NetworkTypeUDP4, ice.NetworkTypeUDP6}),
		ice.WithNet(network),
		ice.WithMulticastDNSMode(ice.MulticastDNSModeDisabled),
		ice.WithRemoteIPFilter(c.allows),
		ice.WithLoggerFactory(noLogs),
		ice.WithSrflxAcceptanceMinWait(reflexiveWait),
		ice.WithPrflxAcceptanceMinWait(reflexiveWait),
		ice.WithRelayAcceptanceMinWait(wait),
		ice.WithCheckInterval(checkEvery),
		ice.WithMaxBindingRequests(uint16(attemptTimeout / checkEvery)),
		ice.WithKeepaliveInterval(keepAliveEvery),
		ice.WithDisconnectedTimeout(silentAfter),
		ice.WithFailedTimeout(giveUpAfter),
	}
	if c.Loopback {
		options = append(options, ice.WithIncludeLoopback())
	}
	return ice.NewAgentWithOptions(options...)
}
