package protocol

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/isotick/isotick/peer"
)

// The protocol's bounds.
const (
	MaxRequest   = 16 << 10  // bytes in a message from a client
	MaxEvent     = 256 << 10 // bytes in a message from the server
	MaxOptions   = 8 << 10   // bytes of match options
	MaxText      = 64        // bytes in a name, game, version or mode
	MaxCode      = 32        // characters in a room code
	MaxSeats     = 32
	DefaultSeats = 2
)

// ParseRequest reads and checks a client's message. It ignores unknown fields, so that a later client can add some.
func ParseRequest(data []byte) (Request, *Error) {
	var r Request
	if err := json.Unmarshal(data, &r); err != nil {
		return Request{}, Fatalf(Malformed, "the message is not a request in JSON: %.200s", err)
	}
	if err := r.Check(); err != nil {
		return Request{}, err
	}
	return r, nil
}

// Check returns what the server would say about the request's form, or nil.
func (r Request) Check() *Error {
	set := 0
	for _, is := range []bool{r.Join != nil, r.Ready != nil, r.Options != nil, r.Signal != nil, r.Refresh != nil} {
		if is {
			set++
		}
	}
	switch {
	case set != 1:
		return Fatalf(Malformed, "a request has exactly one of join, ready, options, signal and refresh, and this has %d", set)
	case r.Join != nil:
		return r.Join.check()
	case r.Options != nil:
		return checkOptions(*r.Options)
	case r.Signal != nil && r.Signal.To == peer.None:
		return Fatalf(Malformed, "the signal names no receiver")
	}
	return nil
}

func (j *Join) check() *Error {
	switch {
	case j.Protocol != Protocol:
		return Fatalf(WrongProtocol, "the client speaks lobby protocol %d and the server %d; update the older one", j.Protocol, Protocol)
	case j.Game == "":
		return Fatalf(Malformed, "the join names no game")
	case j.Seats < 0 || j.Seats > MaxSeats:
		return Fatalf(Malformed, "a room has 1 to %d seats, not %d", MaxSeats, j.Seats)
	case len(j.Room) > MaxCode || strings.ContainsFunc(j.Room, notInCode):
		return Fatalf(Malformed, "%.40q is not a room code, which is up to %d letters, digits, - and _", j.Room, MaxCode)
	case j.Quick != nil && j.Room != "":
		return Fatalf(Malformed, "the join asks for both a room and a quick match; choose one")
	case j.Room == "" && (j.Spectator || j.Existing):
		return Fatalf(Malformed, "the join is for an existing room; give its code")
	}
	type field struct{ name, text string }
	fields := []field{{"game", j.Game}, {"version", j.Version}, {"name", j.Name}}
	if j.Quick != nil {
		fields = append(fields, field{"mode", j.Quick.Mode})
	}
	for _, f := range fields {
		if len(f.text) > MaxText || !utf8.ValidString(f.text) || strings.ContainsFunc(f.text, isDisplayControl) {
			return Fatalf(Malformed, "the %s must be up to %d bytes of text without control characters", f.name, MaxText)
		}
	}
	return checkOptions(j.Options)
}

func checkOptions(options []byte) *Error {
	if len(options) > MaxOptions {
		return Fatalf(TooLarge, "the options are %d bytes and the limit is %d", len(options), MaxOptions)
	}
	return nil
}

func notInCode(r rune) bool {
	alphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return !alphanumeric && r != '-' && r != '_'
}

// isDisplayControl is true of what would let one player's name garble another's screen.
func isDisplayControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
