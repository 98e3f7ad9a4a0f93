package server

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// listPatience is how long a list waits for the other nodes. It leaves out the rooms of one that is slower.
const listPatience = 500 * time.Millisecond

// list answers a filter, with the rooms of every node.
func (s *Server) list(c *client, filter *protocol.Filter) {
	c.modern.Store(true)
	pages := []protocol.Page{s.ownPage(filter)}
	if s.node != nil {
		pages = append(pages, s.otherPages(c.ctx, filter)...)
	}
	c.send(protocol.Event{Rooms: new(filter.Merge(pages))})
	time.AfterFunc(writeTimeout, c.abort) // The client closes as soon as it has read the answer.
}

func (s *Server) ownPage(filter *protocol.Filter) protocol.Page {
	s.mu.Lock()
	defer s.mu.Unlock()
	var codes []string
	after := strings.ToUpper(filter.After)
	for code, r := range s.rooms {
		if r.state.Public(filter.Game) && code == r.shown.Code && code > after {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	var page protocol.Page
	for _, code := range codes {
		summary := s.rooms[code].state.Summary()
		if !filter.Passes(&summary) {
			continue
		}
		if len(page.Rooms) == filter.PageSize() {
			page.More = true
			break
		}
		page.Rooms = append(page.Rooms, summary)
	}
	return page
}

func (s *Server) otherPages(ctx context.Context, filter *protocol.Filter) []protocol.Page {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	adverts := s.node.Adverts()
	pages := make([]protocol.Page, 0, len(adverts))
	var asking sync.WaitGroup
	for id := range adverts {
		pages = append(pages, protocol.Page{})
		page := &pages[len(pages)-1]
		asking.Go(func() {
			if answer, err := s.node.Ask(ctx, id, mustJSON(question{List: filter})); err == nil {
				_ = json.Unmarshal(answer, page) // A node that talks nonsense lists nothing.
			}
		})
	}
	asking.Wait()
	return pages
}
