package server_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/isotick/isotick/peer/lobby/server"
)

// A lobby under /lobby/ of a game's own web server.
func Example() {
	lobby, err := server.New(server.Options{Relay: server.Relay{Listen: "127.0.0.1:0"}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = lobby.Close() }()
	mux := http.NewServeMux()
	mux.Handle("/lobby/", http.StripPrefix("/lobby", lobby))

	reply := httptest.NewRecorder()
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/lobby/healthz", nil))
	fmt.Print(lobby.RelayAddr().Addr(), " ", reply.Body)
	// Output: 127.0.0.1 ok
}
