package protocol

import (
	"cmp"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/isotick/isotick/peer"
)

// The protocol's bounds.
const (
	MaxRequest = 32 << 10 // bytes in a message from a client
	// MaxEvent is the bytes in a message from the server. It is just under what NATS carries.
	MaxEvent       = 1000 << 10
	MaxLevel1Event = 256 << 10

	MaxOptions = 8 << 10 // bytes of match options
	MaxTicket  = 8 << 10
	MaxData    = 256 // bytes of a member's own data
	MaxChat    = 400 // bytes in a line of chat, or a worker's reason
	MaxText    = 64  // bytes in a name, game, version, mode, region, title, tag, account or password
	MaxTags    = 8
	MaxCode    = 32 // characters in a room code
	MaxBans    = 256

	MaxSeats     = 200
	DefaultSeats = 2
	// MaxPlayers is the most seats of one member.
	MaxPlayers = 8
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

// Opens reports whether the request is one that comes first on a connection.
func (r Request) Opens() bool { return r.Join != nil || r.List != nil || r.Worker != nil }

// Level returns the least level of a server that knows the request.
func (r Request) Level() int {
	if j := r.Join; j != nil {
		member := j.Ticket != "" || j.Password != "" || len(j.Data) > 0 || j.Players > 1 || j.Serve != nil || j.Browser
		room := j.Dedicated || j.Netcode.HasServer() || j.Region != "" || j.Listing.Public
		if member || room || j.Quick != nil && j.Quick.MaxPing != 0 {
			return Level
		}
		return 1
	}
	if r.Ready != nil || r.Options != nil || r.Signal != nil || r.Refresh != nil {
		return 1
	}
	return Level
}

func (r Request) fieldsSet() (count int) {
	for _, set := range []bool{
		r.Join != nil, r.Ready != nil, r.Options != nil, r.Signal != nil, r.Refresh != nil, r.Chat != nil, r.Data != nil, r.Sit != nil,
		r.Swap != nil, r.Mark != nil, r.Resize != nil, r.Begin != nil, r.Kick != nil, r.Unban != nil, r.Password != nil,
		r.Listing != nil, r.Abort != nil, r.List != nil, r.Worker != nil,
	} {
		if set {
			count++
		}
	}
	return count
}

// Check returns what the server would say about the request's form, or nil.
func (r Request) Check() *Error {
	switch set := r.fieldsSet(); {
	case set != 1:
		return Fatalf(Malformed, "a request has exactly one field that the server knows, such as join or ready, and this has %d", set)
	case r.Join != nil:
		return r.Join.check()
	case r.Options != nil:
		return checkSize("options are", len(*r.Options), MaxOptions)
	case r.Signal != nil && r.Signal.To == peer.None:
		return Fatalf(Malformed, "the signal names no receiver")
	case r.Chat != nil:
		return CheckText("line of chat", *r.Chat, MaxChat)
	case r.Abort != nil:
		return CheckText("reason", *r.Abort, MaxChat)
	case r.Data != nil:
		return checkSize("member's data is", len(*r.Data), MaxData)
	case r.Sit != nil:
		return checkSit(*r.Sit)
	case r.Mark != nil && r.Mark.Kind > Closed:
		return Fatalf(Malformed, "%d is no kind of seat", r.Mark.Kind)
	case r.Password != nil:
		return checkSize("password is", len(*r.Password), MaxText)
	case r.Listing != nil:
		return r.Listing.check()
	case r.List != nil:
		return r.List.check()
	case r.Worker != nil:
		return r.Worker.check()
	}
	return nil
}

func (j *Join) check() *Error {
	switch seats := cmp.Or(j.Seats, DefaultSeats); {
	case j.Protocol != Protocol:
		return Fatalf(WrongProtocol, "the client speaks lobby protocol %d and the server %d; update the older one", j.Protocol, Protocol)
	case j.Game == "":
		return Fatalf(Malformed, "the join names no game")
	case len(j.Room) > MaxCode || strings.ContainsFunc(j.Room, notInCode):
		return Fatalf(Malformed, "%.40q is not a room code, which is up to %d letters, digits, - and _", j.Room, MaxCode)
	case j.Quick != nil && j.Room != "":
		return Fatalf(Malformed, "the join asks for both a room and a quick match; choose one")
	case j.Room == "" && (j.Spectator || j.Existing || j.Return || j.Serve != nil):
		return Fatalf(Malformed, "the join is for an existing room; give its code")
	case j.Players < 0 || j.Players > MaxPlayers:
		return Fatalf(Malformed, "a member brings 1 to %d players, not %d", MaxPlayers, j.Players)
	case j.Quick != nil && j.Players > seats:
		return Fatalf(Malformed, "%d players do not fit in a match of %d seats", j.Players, seats)
	case j.Quick != nil && j.Quick.MaxPing < 0:
		return Fatalf(Malformed, "the limit on the ping is negative; give 0 for none")
	case j.Quick != nil && (j.Password != "" || j.Listing.Public):
		return Fatalf(Malformed, "a quick match has no password, and is not listed")
	case j.Dedicated && !j.Netcode.HasServer():
		return Fatalf(Malformed, "a dedicated server needs the netcode %s or %s", Hosted, Replica)
	}
	var mode string
	if j.Quick != nil {
		mode = j.Quick.Mode
	}
	return cmp.Or(
		j.Netcode.CheckSeats(cmp.Or(j.Seats, DefaultSeats)),
		j.Netcode.CheckPlayers(j.Players),
		CheckText("game", j.Game, MaxText),
		CheckText("version", j.Version, MaxText),
		CheckText("name", j.Name, MaxText),
		CheckText("mode", mode, MaxText),
		CheckText("region", j.Region, MaxText),
		checkSize("options are", len(j.Options), MaxOptions),
		checkSize("member's data is", len(j.Data), MaxData),
		checkSize("password is", len(j.Password), MaxText),
		checkSize("ticket is", len(j.Ticket), MaxTicket),
		j.Listing.check(),
		j.Serve.check(),
	)
}

// CheckSeats refuses a size that the netcode cannot play.
func (n Netcode) CheckSeats(seats int) *Error {
	switch most := n.MaxSeats(); {
	case most == 0:
		return Fatalf(Malformed, "%.40q is no netcode; choose %s, %s, %s or %s", n, Rollback, Lockstep, Hosted, Replica)
	case 1 <= seats && seats <= most:
		return nil
	case n == "":
		return Fatalf(Malformed, "a room has 1 to %d seats, not %d; a %s or %s one has up to %d", most, seats, Hosted, Replica, MaxSeats)
	default:
		return Fatalf(Malformed, "a %s room has 1 to %d seats, not %d", n, most, seats)
	}
}

func checkSit(seats []int) *Error {
	if len(seats) > MaxPlayers {
		return Fatalf(Malformed, "a member takes up to %d seats, not %d", MaxPlayers, len(seats))
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(seats))); len(distinct) < len(seats) {
		return Fatalf(Malformed, "the seats %v name one twice", seats)
	}
	return nil
}

func (l *Listing) check() *Error {
	return cmp.Or(CheckText("title", l.Title, MaxText), checkTags(l.Tags))
}

func checkTags(tags map[string]string) *Error {
	if len(tags) > MaxTags {
		return Fatalf(TooLarge, "there are %d tags and the limit is %d", len(tags), MaxTags)
	}
	for key, value := range tags {
		if err := cmp.Or(CheckText("name of a tag", key, MaxText), CheckText("value of a tag", value, MaxText)); err != nil {
			return err
		}
	}
	return nil
}

func (f *Filter) check() *Error {
	switch {
	case f.Game == "":
		return Fatalf(Malformed, "the filter names no game")
	case f.Limit < 0 || f.Limit > MaxPage:
		return Fatalf(Malformed, "a page has 1 to %d rooms, not %d", MaxPage, f.Limit)
	}
	return cmp.Or(CheckText("title", f.Title, MaxText), checkTags(f.Tags))
}

func (w *Worker) check() *Error {
	const mostSeats = 1 << 24
	switch {
	case len(w.Games) == 0 || len(w.Games) > MaxGames:
		return Fatalf(Malformed, "a worker offers 1 to %d games, not %d", MaxGames, len(w.Games))
	case w.Capacity < 1 || w.Capacity > mostSeats || w.Load < 0 || w.Load > mostSeats:
		return Fatalf(Malformed, "a worker has a capacity of 1 to %d seats, not %d, of which %d are in use", mostSeats, w.Capacity, w.Load)
	}
	for _, g := range w.Games {
		if !g.Netcode.HasServer() {
			return Fatalf(Malformed, "a worker serves the netcode %s or %s, not %.40q", Hosted, Replica, g.Netcode)
		}
		if err := cmp.Or(CheckText("game", g.Name, MaxText), CheckText("version", g.Version, MaxText)); err != nil {
			return err
		}
	}
	return CheckText("region", w.Region, MaxText)
}

func (s *Serve) check() *Error {
	if s == nil {
		return nil
	}
	const maxAddress = 300
	if _, _, err := net.SplitHostPort(s.Address); err != nil {
		return Fatalf(Malformed, "the worker's address %.40q is not HOST:PORT", s.Address)
	}
	return CheckText("worker's address", s.Address, maxAddress)
}

func checkSize(subject string, size, limit int) *Error {
	if size > limit {
		return Fatalf(TooLarge, "the %s %d bytes and the limit is %d", subject, size, limit)
	}
	return nil
}

// CheckText refuses text that is too long, or that could garble a screen.
func CheckText(what, text string, limit int) *Error {
	if len(text) > limit || !utf8.ValidString(text) || strings.ContainsFunc(text, isDisplayControl) {
		return Fatalf(Malformed, "the %s must be up to %d bytes of text without control characters", what, limit)
	}
	return nil
}

// Displayable returns any text as one line that CheckText takes.
func Displayable(text string, limit int) string {
	text = strings.Join(strings.FieldsFunc(text, isDisplayControl), " ")
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func notInCode(r rune) bool {
	alphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return !alphanumeric && r != '-' && r != '_'
}

// isDisplayControl is true of what would let one player's name garble another's screen.
func isDisplayControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
