// Package probe lets simtest look into the values of package replica, which exports no means to.
package probe

import (
	"reflect"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

// Handle is embedded, through an unexported alias, by a public type that keeps a T for simtest.
type Handle[T any] struct{ kept T }

func (h *Handle[T]) probed() *T { return &h.kept }

// Keep returns a handle that holds a value.
func Keep[T any](value T) Handle[T] { return Handle[T]{value} }

// SceneOf returns the scene of a replica.Client, or nil if the client has no match yet.
func SceneOf(client interface{ probed() **scene.Scene }) *scene.Scene { return *client.probed() }

// RuleOf returns what a replica.EventRule says.
func RuleOf(rule interface{ probed() *Rule }) Rule { return *rule.probed() }

// Rule is a replica.EventRule for a caller that does not know the type of its events. Each event is passed as a value of Type.
type Rule interface {
	Type() reflect.Type
	Layout() (*layout.Event, error)
	// Hears asks the game. state is a pointer to its state.
	Hears(state any, v *publish.View, event any) bool
	// Read returns the events that have reached a stage in the last step or Update of a source.
	Read(source kernel.EventSource, stage kernel.Status) []Event
	// Show adds a final event to a source.
	Show(source kernel.EventSource, e Event)
	NewFeed(l *layout.Event, source kernel.EventSource, hears func(v *publish.View, event any) bool) publish.Feed
}

// Event is a kernel.Event of any type.
type Event struct {
	Tick  int64
	ID    uint64
	Value any
}

type rule[S any, E comparable] func(state *S, v *publish.View, event E) bool

// NewRule returns the rule for events of type E.
func NewRule[S any, E comparable](hears func(state *S, v *publish.View, event E) bool) Rule {
	return rule[S, E](hears)
}

func (rule[S, E]) Type() reflect.Type { return reflect.TypeFor[E]() }

func (rule[S, E]) Layout() (*layout.Event, error) { return layout.OfEvent[E]() }

func (r rule[S, E]) Hears(state any, v *publish.View, event any) bool {
	return r(state.(*S), v, event.(E))
}

func (rule[S, E]) Read(source kernel.EventSource, stage kernel.Status) (list []Event) {
	batch := events.Read[E](control.Of(source).Journal)
	if batch == nil {
		return nil
	}
	for _, e := range [...][]events.Entry[E]{batch.Shown, batch.Confirmed, batch.Cancelled}[stage] {
		list = append(list, Event{Tick: e.Tick, ID: e.ID, Value: e.Value})
	}
	return list
}

func (rule[S, E]) Show(source kernel.EventSource, e Event) {
	events.Show(control.Of(source).Journal, e.Tick, e.Value.(E))
}

func (rule[S, E]) NewFeed(l *layout.Event, source kernel.EventSource, hears func(v *publish.View, event any) bool) publish.Feed {
	return publish.NewFeed(l, source, func(v *publish.View, event E) bool { return hears(v, event) })
}
