package protocol

import (
	"fmt"
	"strings"
)

// Code is the kind of an [Error], for programs.
type Code string

// The codes.
const (
	Malformed     Code = "malformed"
	WrongProtocol Code = "protocol"
	BadProof      Code = "proof"
	WrongGame     Code = "version" // another game, or another version of it
	NoRoom        Code = "no_room"
	RoomFull      Code = "room_full" // every seat is bound to another key, or there is no place for a spectator
	NotAllowed    Code = "not_allowed"
	Replaced      Code = "replaced" // the same key joined the room again
	Expired       Code = "expired"
	Abandoned     Code = "abandoned" // before the start, all players left, or one of a quick match
	TooLarge      Code = "too_large"
	TooFast       Code = "too_fast"
	TooSlow       Code = "too_slow" // the client does not read
	ServerFull    Code = "server_full"
	Stopping      Code = "stopping"
	Unavailable   Code = "unavailable" // for the moment; a client of level 1 is told Stopping, which it knows to be temporary
	Moved         Code = "moved"       // the room is at another node now, so join again; at level 1 it is Stopping too
	BadPassword   Code = "password"
	BadTicket     Code = "ticket"
	Kicked        Code = "kicked" // or banned
	BadOrigin     Code = "origin"
	NoWorker      Code = "no_worker" // none took the match, or it has failed
)

// Error is a refusal.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Fatal   bool   `json:"fatal,omitempty"` // the connection closes
}

func (e *Error) Error() string { return "lobby: " + e.Message }

// Fatalf returns an error that ends the connection.
func Fatalf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Fatal: true}
}

// NotAllowedError refuses one request, and leaves the connection open.
func NotAllowedError(message string) *Error { return &Error{Code: NotAllowed, Message: message} }

// NotAllowedf is NotAllowedError with a format.
func NotAllowedf(format string, args ...any) *Error {
	return NotAllowedError(fmt.Sprintf(format, args...))
}

// ReplacedError ends a connection whose key has joined again on another.
func ReplacedError() *Error {
	return Fatalf(Replaced, "the same key joined again; each player needs an identity of their own")
}

// Title names a game and its version, which may be empty, in an error's message.
func Title(game, version string) string { return strings.TrimSpace(game + " " + version) }
