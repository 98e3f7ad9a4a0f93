package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/isotick/isotick/peer/lobby/server"
)

// goodbyeTime is how long a stopping lobby waits for its members to go.
const goodbyeTime = time.Second

// serve runs the site and a lobby on one port until ctx ends. It takes the port first, so that a taken one does not cost a build.
func serve(ctx context.Context, address string, build builder, out io.Writer) error {
	listener, lobby, err := listen(address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	say(out, building)
	s, err := buildSite(ctx, build, ownLobby)
	if err != nil {
		return errors.Join(err, lobby.Close(), listener.Close())
	}
	web := &http.Server{Handler: route(s, lobby), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	announce(out, listener.Addr().(*net.TCPAddr))
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	goodbye, cancel := context.WithTimeout(context.WithoutCancel(ctx), goodbyeTime)
	defer cancel()
	return errors.Join(err, lobby.Shutdown(goodbye), web.Close())
}

// listen opens one port number for HTTP over TCP, and for the lobby's STUN and TURN over UDP.
func listen(address string) (net.Listener, *server.Server, error) {
	const mostTries = 10
	for try := 1; ; try++ {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return nil, nil, err
		}
		lobby, err := server.New(server.Options{Relay: server.Relay{Listen: listener.Addr().String()}})
		if err == nil {
			return listener, lobby, nil
		}
		_ = listener.Close() // err is the failure to report
		// The port that the system picked for TCP may be taken for UDP.
		if !strings.HasSuffix(address, ":0") || try == mostTries {
			return nil, nil, err
		}
	}
}

// route gives the WebSockets to the lobby, and all else to the site.
func route(s site, lobby http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			lobby.ServeHTTP(w, r)
		} else {
			s.ServeHTTP(w, r)
		}
	}
}

func announce(out io.Writer, at *net.TCPAddr) {
	host := at.String()
	if at.IP.IsUnspecified() {
		host = net.JoinHostPort("127.0.0.1", strconv.Itoa(at.Port))
	}
	say(out, "\n    http://"+host+"/\n")
	say(out, "Open that link and create a room. A second tab joins by the room's link. Ctrl-C stops.")
	say(out, "The desktop client joins with --lobby ws://"+host)
	if !at.IP.IsLoopback() {
		say(out, "Other machines can reach this port, and it has no TLS. For a real site, use --out.")
	}
}
