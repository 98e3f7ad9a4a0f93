//go:build !js

package ice

import (
	"context"
	"net"

	"github.com/pion/transport/v5"
)

// maxAddresses bounds this machine's addresses of each version of IP. Every one is checked against every one of the
// other member's, ten times a second. The socket that asks STUN has no address of its own, and so stands in for the rest.
const maxAddresses = 8

// fewAddresses is a network with only the first of its addresses that other machines might reach.
type fewAddresses struct{ transport.Net }

func (f fewAddresses) Interfaces() ([]*transport.Interface, error) {
	all, err := f.Net.Interfaces()
	var kept []*transport.Interface
	counts := map[bool]int{} // by whether they are IPv4
	for _, ifc := range all {
		if ifc.Flags&net.FlagUp == 0 {
			continue
		}
		trimmed := transport.NewInterface(ifc.Interface)
		addrs, _ := ifc.Addrs() // it fails only if there are none
		for _, addr := range addrs {
			if network, ok := addr.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
				is4 := network.IP.To4() != nil
				counts[is4]++
				if counts[is4] > maxAddresses {
					continue
				}
			}
			trimmed.AddAddress(addr)
		}
		kept = append(kept, trimmed)
	}
	return kept, err
}

// impatient is a network that stops waiting for the name server when ctx ends. Closing an agent waits for its lookups.
type impatient struct {
	transport.Net
	ctx context.Context
}

func (n impatient) ResolveUDPAddr(network, address string) (*net.UDPAddr, error) {
	var addr *net.UDPAddr
	resolved := make(chan error, 1)
	go func() {
		var err error
		addr, err = n.Net.ResolveUDPAddr(network, address)
		resolved <- err
	}()
	select {
	case err := <-resolved:
		return addr, err
	case <-n.ctx.Done():
		return nil, n.ctx.Err()
	}
}
