package replica

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

// The defaults of Rules.
const (
	DefaultRate  = 20
	DefaultBytes = 22_000
)

// Rules say what each client gets. The server and its clients need the same Events, and the rest counts on the server alone.
type Rules[S any] struct {
	// See is asked for each client and snapshot, and shows the entities that the client may see. It must not change the state.
	// With nil a client sees only the entities that it predicts.
	See func(state *S, v *View)
	// Events lists the types of event that leave the server.
	Events []EventRule[S]
	// Rate is the snapshots in a second, up to the tick rate. 0 means DefaultRate.
	Rate int
	// Bytes is the most that one client is sent in any second. 0 means DefaultBytes.
	Bytes int
}

// EventRule says who hears the events of one type. [Event] makes one.
type EventRule[S any] struct {
	ruleProbe
	typ        reflect.Type
	newLayout  func() (*layout.Event, error)
	newFeed    func(l *layout.Event, source kernel.EventSource, state *S) publish.Feed
	newChannel func(l *layout.Event, journal, stepped *events.Journal, seatCount int) scene.Channel
}

// Event returns the rule for events of type E. hears is asked once for each event and client, after See, at the client's first
// snapshot after the event. So the state may be a few ticks newer than the event. With nil everyone hears.
func Event[S any, E comparable](hears func(state *S, v *View, e E) bool) EventRule[S] {
	asks := func(state *S, v *publish.View, e E) bool { return hears == nil || hears(state, (*View)(v), e) }
	return EventRule[S]{
		ruleProbe:  probe.Keep(probe.NewRule(asks)),
		typ:        reflect.TypeFor[E](),
		newLayout:  layout.OfEvent[E],
		newChannel: scene.NewChannel[E],
		newFeed: func(l *layout.Event, source kernel.EventSource, state *S) publish.Feed {
			return publish.NewFeed(l, source, func(v *publish.View, e E) bool { return asks(state, v, e) })
		},
	}
}

// Exposure returns a line for each field of a state: who gets it, and how. Keep it in a golden file, so that a review sees
// each new field that leaves the server. The error is the one that Serve would give for the type, as far as that does not
// depend on the input type.
func Exposure[S any]() (string, error) {
	l, err := layoutOf[S](nil)
	if err != nil {
		return "", err
	}
	return l.Exposure(), nil
}

// layoutOf returns the layout of a game's state. The type of its input is nil if that is not known.
func layoutOf[S any](input reflect.Type) (*layout.Layout, error) {
	l, err := layout.Of[S]()
	if err == nil {
		err = l.CheckOnce(input)
	}
	if err != nil {
		return nil, fmt.Errorf("replica: %w", err)
	}
	return l, nil
}

// checked is a set of rules that has been checked, with its defaults filled in.
type checked[S any] struct {
	Rules[S]
	layout *layout.Layout
	events []*layout.Event
}

// maxBytes keeps the arithmetic on Rules.Bytes from overflowing.
const maxBytes = 1 << 28

func (r Rules[S]) check(tickRate int, input reflect.Type) (*checked[S], error) {
	if r.Rate < 0 || r.Rate > max(tickRate, DefaultRate) {
		return nil, fmt.Errorf("replica: Rules.Rate is %d; it must be from 1 to the tick rate, %d, or 0 for the default", r.Rate, tickRate)
	}
	r.Rate = min(cmp.Or(r.Rate, DefaultRate), max(tickRate, 1))
	least := (r.Rate + 1) * publish.LeastRound
	r.Bytes = cmp.Or(r.Bytes, DefaultBytes)
	if r.Bytes < least || r.Bytes > maxBytes {
		return nil, fmt.Errorf("replica: Rules.Bytes is %d; at %d snapshots a second it must be from %d to %d", r.Bytes, r.Rate, least, maxBytes)
	}
	r.Events = slices.Clone(r.Events)
	c := &checked[S]{Rules: r}
	var err error
	c.layout, err = layoutOf[S](input)
	if err != nil {
		return nil, err
	}
	for i := range r.Events {
		if err := c.addEvent(i); err != nil {
			return nil, fmt.Errorf("replica: Rules.Events[%d]: %w", i, err)
		}
	}
	return c, nil
}

func (c *checked[S]) addEvent(i int) error {
	rule := c.Events[i]
	switch {
	case rule.typ == nil:
		return errors.New("it is the zero rule; make one with replica.Event")
	case slices.ContainsFunc(c.Events[:i], func(other EventRule[S]) bool { return other.typ == rule.typ }):
		return fmt.Errorf("%v is listed twice; give each type one rule", rule.typ)
	}
	l, err := rule.newLayout()
	c.events = append(c.events, l)
	return err
}

// newChannels returns a channel for each rule, which shows its events in a journal. stepped holds the predicted ones, if any are.
func (c *checked[S]) newChannels(journal, stepped *events.Journal, seatCount int) (channels []scene.Channel) {
	for i, rule := range c.Events {
		channels = append(channels, rule.newChannel(c.events[i], journal, stepped, seatCount))
	}
	return channels
}

func (c *checked[S]) policy() policy.Policy {
	return policy.Policy{Name: "replica", Hosted: true, Replicates: true, Tags: c.layout.Digest(c.events), MaxPeers: kernel.SeatLimit, Turn: 1}
}
