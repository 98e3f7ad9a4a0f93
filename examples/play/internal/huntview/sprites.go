package huntview

import (
	"slices"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/replica"
)

const (
	ghostSeconds = 1.2
	trailLength  = 3.5 // in metres
)

// sprites is what the view remembers of entities beyond one frame. A client's state says only what is there now.
type sprites struct {
	// ghosts mark where hunters have gone out of sight.
	ghosts []ghost
	// trails has the place where each rocket was first seen. It is by key, because a predicted rocket changes its ID in flight.
	trails map[uint64]geom.Vec
}

type ghost struct {
	hunter hunt.Hunter
	age    float64
}

// track takes the changes of a client's last update.
func (p *sprites) track(client *Client) {
	s := client.State()
	for _, change := range replica.Changes(client, &s.Hunters) {
		switch {
		case change.Kind == replica.Entered:
			p.ghosts = slices.DeleteFunc(p.ghosts, func(g ghost) bool { return g.hunter.Seat == change.Value.Seat })
		case change.Kind == replica.Left && !change.Value.Down:
			p.ghosts = append(p.ghosts, ghost{hunter: change.Value})
		}
	}

	if p.trails == nil {
		p.trails = map[uint64]geom.Vec{}
	}
	for _, change := range replica.Changes(client, &s.Rockets) {
		if change.Kind == replica.Entered {
			p.trails[change.Key] = geom.Of(change.Value.Pos)
		} else {
			delete(p.trails, change.Key)
		}
	}
}

func (p *sprites) age(seconds float64) {
	for i := range p.ghosts {
		p.ghosts[i].age += seconds
	}
	p.ghosts = slices.DeleteFunc(p.ghosts, func(g ghost) bool { return g.age >= ghostSeconds })
}

// trail returns how long a rocket's trail is. The trail reaches no further back than where the rocket was first seen.
func (p *sprites) trail(key uint64, at geom.Vec) float64 {
	start, tracked := p.trails[key]
	if !tracked {
		return 0
	}
	return min(at.Sub(start).Len(), trailLength)
}
