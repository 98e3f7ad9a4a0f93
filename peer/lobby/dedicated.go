//go:build !js

package lobby

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/udpsocket"
	"github.com/isotick/isotick/peer/quicnet"
)

// A native client dials a dedicated server at its public address, and looks for a path through the lobby only if that fails.
const (
	// firstDetourAfter leaves a server time for the handshakes of 200 clients, which that many searches would only slow down.
	firstDetourAfter = 4 * time.Second
	// detourAfter is for a link that has been up, and has already been silent for a second.
	detourAfter = 300 * time.Millisecond
)

// openDirectSocket returns the UDP socket of a dedicated server, or of its client.
func openDirectSocket(config Config) (net.PacketConn, error) {
	switch {
	case config.serving != nil:
		return udpsocket.AnswerFromDialed(config.serving.socket), nil
	case config.loopback():
		return net.ListenPacket("udp", "127.0.0.1:0")
	}
	return net.ListenPacket("udp", ":0")
}

// dialServer begins to dial a dedicated server, and watches that link until ctx ends. It may look a name up, so no lock must be held.
func (l *links) dialServer(ctx context.Context, m *protocol.Member) error {
	p, err := quicnet.Server{ID: m.Peer, Fingerprint: quicnet.Fingerprint(m.Fingerprint), Address: m.Address}.Peer()
	if err == nil {
		err = l.endpoint.AddPeer(p)
	}
	if err != nil {
		return fmt.Errorf("lobby: %w to the dedicated server: %w", ErrNoPath, err)
	}
	go l.watchServer(ctx)
	return nil
}

// watchServer asks for another path to a dedicated server for as long as the direct one is down, until that path is in use.
func (l *links) watchServer(ctx context.Context) {
	upAt := time.Now()
	for !l.detoured.Load() && sleep(ctx, watchEvery) {
		status, _ := l.endpoint.Status(protocol.WorkerID)
		patience := detourAfter
		if status.Connections == 0 {
			patience = firstDetourAfter
		}
		switch {
		case status.State == quicnet.Up || status.State == quicnet.Left:
			upAt = time.Now()
		case time.Since(upAt) >= patience:
			l.mesh.Want(protocol.WorkerID)
		}
	}
}
