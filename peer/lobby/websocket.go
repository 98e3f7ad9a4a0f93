//go:build !js

package lobby

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// webSocket is the platform's WebSocket.
type webSocket struct{ conn *websocket.Conn }

// dialWebSocket returns, with an error, what to do about it.
func dialWebSocket(ctx context.Context, config Config, server string) (ws *webSocket, advice string, err error) {
	options := &websocket.DialOptions{HTTPClient: config.HTTPClient}
	if config.secret != "" {
		options.HTTPHeader = http.Header{protocol.SecretHeader: {config.secret}}
	}
	conn, response, err := websocket.Dial(ctx, server, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err // without its copy of the address
		}
		return nil, advise(server, response, err), err
	}
	conn.SetReadLimit(protocol.MaxEvent)
	return &webSocket{conn}, "", nil
}

// advise says what to do about a dial that failed.
func advise(server string, response *http.Response, err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "check the host's name and this machine's clock, or trust a private authority through Config.HTTPClient"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "the server has no TLS, so use ws://"
	}
	if response == nil || response.Body == nil || response.StatusCode < 400 {
		return "check the address, and that a lobby runs there"
	}
	body, _ := io.ReadAll(response.Body) // Dial keeps a kilobyte at most
	text := strings.TrimSpace(string(body))
	if response.StatusCode == http.StatusBadRequest && response.TLS == nil && strings.Contains(text, "HTTPS") {
		return "the server wants TLS, so use wss://"
	}
	return fmt.Sprintf("it says %.200q", redact(text, server))
}

func (ws *webSocket) read(ctx context.Context) ([]byte, error) {
	_, data, err := ws.conn.Read(ctx)
	return data, err
}

func (ws *webSocket) write(ctx context.Context, data []byte) error {
	if protocol.IsPacket(data) {
		return ws.conn.Write(ctx, websocket.MessageBinary, data)
	}
	return ws.conn.Write(ctx, websocket.MessageText, data)
}

func (ws *webSocket) ping(ctx context.Context) error { return ws.conn.Ping(ctx) }

// goodbye closes the socket normally, and waits for the server to do the same, or for drop.
func (ws *webSocket) goodbye() { _ = ws.conn.Close(websocket.StatusNormalClosure, "") }

// drop ends the connection without a goodbye.
func (ws *webSocket) drop() { _ = ws.conn.CloseNow() }

// withOwnConnections keeps dials from the HTTP client's idle connections, which may belong to an address that is gone,
// and from leaving any there.
func withOwnConnections(config Config) (own Config, closeIdle func()) {
	client := *http.DefaultClient
	if config.HTTPClient != nil {
		client = *config.HTTPClient
	}
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
	}
	shared, ok := client.Transport.(*http.Transport)
	if !ok {
		return config, func() {}
	}
	client.Transport = shared.Clone()
	config.HTTPClient = &client
	return config, client.CloseIdleConnections
}
