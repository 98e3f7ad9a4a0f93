package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
)

// How many names and messages the text shows, and how many messages the JSON has.
const maxShownNames, maxShownMessages, maxListedMessages = 16, 20, 1000

// listingResult is a replay's listing. None of its fields is null in JSON.
type listingResult struct {
	Names  []string          `json:"names"`
	Date   time.Time         `json:"date,omitzero"`
	Result string            `json:"result"`
	Notes  map[string]string `json:"notes"`
}

func listingResultOf(l replays.Listing) listingResult {
	res := listingResult{Names: append([]string{}, l.Names...), Date: l.Date, Result: l.Result, Notes: map[string]string{}}
	maps.Copy(res.Notes, l.Notes)
	return res
}

// writeRows gives a row to each part that the listing has.
func (l listingResult) writeRows(row func(name, format string, args ...any)) {
	if !l.Date.IsZero() {
		row("date", "%s UTC", l.Date.Format(time.DateTime))
	}
	named := l.namedSeats()
	for _, seat := range named[:min(len(named), maxShownNames)] {
		row("player", "seat %d: %s", seat, brief(l.Names[seat]))
	}
	writeRest(row, int64(len(named)-maxShownNames), "players, which --json lists")
	if l.Result != "" {
		row("result", "%s", brief(l.Result))
	}
	for _, key := range slices.Sorted(maps.Keys(l.Notes)) {
		row("note", "%s: %s", oneLine(key), brief(l.Notes[key]))
	}
}

// namedSeats returns the seats that have a name.
func (l listingResult) namedSeats() (named []int) {
	for seat, name := range l.Names {
		if name != "" {
			named = append(named, seat)
		}
	}
	return named
}

func writeRest(row func(name, format string, args ...any), count int64, what string) {
	if count > 0 {
		row("", "and %d more %s", count, what)
	}
}

// messagesResult is the first of a replay's messages.
type messagesResult struct {
	Messages        []recordedMessage `json:"messages"`
	MessageCount    int64             `json:"messageCount"`
	MessagesLeftOut int64             `json:"messagesLeftOut"`
}

type recordedMessage struct {
	Tick     kernel.Tick `json:"tick"`
	From     peer.ID     `json:"from"`
	To       peer.ID     `json:"to"`
	FromSeat kernel.Seat `json:"fromSeat"`
	ToSeat   kernel.Seat `json:"toSeat"`
	Data     []byte      `json:"data"`
	Text     string      `json:"text,omitempty"` // Data, if that is UTF-8
}

func messagesResultOf(r *replays.Replay) (messagesResult, error) {
	info := r.Info()
	res := messagesResult{Messages: []recordedMessage{}, MessageCount: info.MessageCount, MessagesLeftOut: info.MessagesLeftOut}
	for m, err := range replays.Messages(r, r.Start()) {
		if err != nil || len(res.Messages) == maxListedMessages {
			return res, err
		}
		listed := recordedMessage{Tick: m.Tick, From: m.From, To: m.To, FromSeat: m.FromSeat, ToSeat: m.ToSeat, Data: m.Data}
		if utf8.Valid(m.Data) {
			listed.Text = string(m.Data)
		}
		res.Messages = append(res.Messages, listed)
	}
	return res, nil
}

func (res messagesResult) writeRows(row func(name, format string, args ...any)) {
	for _, m := range res.Messages[:min(len(res.Messages), maxShownMessages)] {
		row("message", "tick %d, from %s to %s: %s", m.Tick, partyText(m.From, m.FromSeat), partyText(m.To, m.ToSeat), brief(string(m.Data)))
	}
	writeRest(row, res.MessageCount-maxShownMessages, fmt.Sprintf("messages; --json lists the first %d", maxListedMessages))
	writeRest(row, res.MessagesLeftOut, "messages that the recorder left out")
}

// partyText names the sender or the receiver of a message.
func partyText(id peer.ID, seat kernel.Seat) string {
	switch {
	case id == peer.None:
		return "everyone"
	case seat < 0:
		return fmt.Sprint("peer ", id)
	}
	return fmt.Sprintf("peer %d (seat %d)", id, seat)
}

// cell is oneLine for a column of a table, which shows only the start of a long text.
func cell(text string) string {
	const most = 48
	if utf8.RuneCountInString(text) > most {
		text = strings.TrimSpace(string([]rune(text)[:most-3])) + "..."
	}
	return oneLine(text)
}
