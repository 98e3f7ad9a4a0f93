// Package netns builds small networks out of Linux network namespaces, for tests between real processes.
//
//	internet := netns.New(t)
//	server := internet.Host(netns.Link{}, "198.51.100.1", "2001:db8::1")
//	home := internet.NAT(netns.Link{Delay: 20 * time.Millisecond}, netns.KeepPorts, "203.0.113.1")
//	player := home.Host(netns.Link{}, "192.168.1.2")
//
//	server.Tool("serve", "--listen", "198.51.100.1:7780").Await("listening")
//	player.Tool("play", "--lobby", "ws://198.51.100.1:7780", "--room", "A", "--json").Result(&result)
//
// The namespaces have no link to the machine's own, so no packet can leave them. They have no names either, so the
// kernel removes them even if the test crashes. Each link is a pair of TUN devices between which the test copies
// packets, because not every kernel has netem to delay them.
//
// The tests are in this folder. They need root, ip and nft, and run only with ISOTICK_NETNS=1, which .ci/netns sets.
package netns
