package lobby

import "github.com/pion/transport/v5"

// On returns the configuration for a machine of a virtual network.
func (c Config) On(network transport.Net) Config {
	c.network = network
	return c
}

func (c Config) Loopback() bool { return c.loopback() }

// Generation grows each time the member comes back to the server.
func (r *Room) Generation() uint32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.welcome.Generation
}

// HangUp breaks the connection to the server.
func (r *Room) HangUp() {
	r.mu.Lock()
	s := r.socket
	r.mu.Unlock()
	s.close()
}
