package lobby

import (
	"context"
	"errors"
	"net"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// A browser reaches a dedicated server as it reaches any member. Leaving the direct way out keeps a resolver out of the download.

var errNoSockets = errors.New("a browser has no UDP sockets")

func openDirectSocket(Config) (net.PacketConn, error) { return nil, errNoSockets }

func (*links) dialServer(context.Context, *protocol.Member) error { return errNoSockets }
