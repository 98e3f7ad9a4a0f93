package lobby

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall/js"

	"github.com/isotick/isotick/internal/jsutil"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

const (
	// A page may close a socket only with statusNormal, or with a status of its own from 3000 up.
	statusNormal  = 1000
	statusDropped = 4000

	maxUnread = 4096 // messages
	// maxUnsentBytes is how much may wait in the browser before packets are dropped. Its send never blocks.
	maxUnsentBytes = 128 << 10
)

// webSocket is the browser's WebSocket.
//
// The wrapper in coder/websocket would not do. It may lose the message that comes just before a close, which is how a lobby explains a
// refusal, it cannot drop a connection, and its Ping sends nothing.
type webSocket struct {
	socket    js.Value
	listeners jsutil.Listeners
	messages  chan []byte
	pongs     chan struct{}

	ending sync.Once
	ended  chan struct{}
	cause  error // set before ended is closed
}

// dialWebSocket returns, with an error, what to do about it.
func dialWebSocket(ctx context.Context, _ Config, server string) (ws *webSocket, advice string, err error) {
	ws = &webSocket{messages: make(chan []byte, maxUnread), pongs: make(chan struct{}, 1), ended: make(chan struct{})}
	err = jsutil.Try(func() { ws.socket = js.Global().Get("WebSocket").New(server, protocol.Subprotocol) })
	if err != nil {
		return nil, advise(server), err
	}
	ws.socket.Set("binaryType", "arraybuffer")
	opened := make(chan struct{})
	ws.listeners.Add(ws.socket, "open", func(js.Value) { close(opened) })
	ws.listeners.Add(ws.socket, "message", func(event js.Value) { ws.receive(event.Get("data")) })
	ws.listeners.Add(ws.socket, "close", func(event js.Value) {
		ws.end(fmt.Errorf("the WebSocket was closed with status %d", event.Get("code").Int()))
	})
	select {
	case <-opened:
	case <-ws.ended:
	case <-ctx.Done():
		ws.end(ctx.Err())
	}
	select {
	case <-opened:
		return ws, "", nil
	default:
		return nil, advise(server), ws.cause
	}
}

// advise says what to do about a dial that failed. A browser does not tell a page why one has.
func advise(server string) string {
	location := js.Global().Get("location")
	if location.Truthy() && location.Get("protocol").String() == "https:" && strings.HasPrefix(server, "ws:") {
		return "a page that came over HTTPS needs a wss:// address"
	}
	return "check the address and its certificate, that a lobby runs there, and that its --allow-origin names this page"
}

func (ws *webSocket) receive(data js.Value) {
	var message []byte
	if data.Type() == js.TypeString {
		message = []byte(data.String())
	} else {
		message = make([]byte, min(data.Get("byteLength").Int(), protocol.MaxEvent+1))
		jsutil.CopyBuffer(message, data)
	}
	switch {
	case len(message) > protocol.MaxEvent || len(ws.messages) == maxUnread:
		ws.end(errors.New("it sends more than a lobby would"))
	case string(message) != string(pingPacket):
		ws.messages <- message
	case len(ws.pongs) == 0:
		ws.pongs <- struct{}{}
	}
}

func (ws *webSocket) read(ctx context.Context) ([]byte, error) {
	select {
	case message := <-ws.messages:
		return message, nil
	case <-ctx.Done():
		ws.end(ctx.Err())
	case <-ws.ended:
	}
	if len(ws.messages) > 0 && ctx.Err() == nil {
		return <-ws.messages, nil
	}
	return nil, ws.cause
}

func (ws *webSocket) write(_ context.Context, data []byte) error {
	return jsutil.Try(func() {
		switch {
		case ws.socket.Get("readyState").Int() != ws.socket.Get("OPEN").Int():
		case !protocol.IsPacket(data):
			ws.socket.Call("send", string(data))
		case ws.socket.Get("bufferedAmount").Int() < maxUnsentBytes || len(data) == len(pingPacket):
			ws.socket.Call("send", jsutil.Array(data))
		}
	})
}

var pingPacket = protocol.AppendPacket(nil, peer.None, nil)

func (ws *webSocket) ping(ctx context.Context) error {
	if err := ws.write(ctx, pingPacket); err != nil {
		return err
	}
	select {
	case <-ws.pongs:
		return nil
	case <-ws.ended:
		return ws.cause
	case <-ctx.Done():
		return ctx.Err()
	}
}

// goodbye closes the socket normally, and waits for the server to do the same, or for drop.
func (ws *webSocket) goodbye() {
	ws.socket.Call("close", statusNormal)
	<-ws.ended
}

// drop ends the connection without a goodbye.
func (ws *webSocket) drop() { ws.end(errors.New("the connection was closed")) }

func (ws *webSocket) end(cause error) {
	ws.ending.Do(func() {
		ws.cause = cause
		ws.listeners.Remove()
		ws.socket.Call("close", statusDropped)
		close(ws.ended)
	})
}

// withOwnConnections has nothing to do in a browser, where each WebSocket has a connection of its own.
func withOwnConnections(config Config) (own Config, closeIdle func()) { return config, func() {} }
