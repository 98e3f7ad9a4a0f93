package protocol

import (
	"cmp"
	"slices"
	"strings"
)

// MaxPage is the most rooms in one answer.
const MaxPage = 100

// Filter asks for public rooms of a game. A field that is left out lets every room pass.
type Filter struct {
	Game    string            `json:"game"`
	Version string            `json:"version,omitempty"`
	Region  string            `json:"region,omitempty"`
	Title   string            `json:"title,omitempty"` // a part of it, in any case
	Tags    map[string]string `json:"tags,omitempty"`  // each must be there, with that value
	// Vacancies is how many seats a newcomer must be able to take.
	Vacancies int  `json:"vacancies,omitempty"`
	Unlocked  bool `json:"unlocked,omitempty"`
	Waiting   bool `json:"waiting,omitempty"` // no match is running

	// Rooms come in the order of their codes: at most Limit, or with 0 MaxPage, of those after the code After.
	After string `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

// Summary is a room in the list.
type Summary struct {
	Code    string `json:"code"`
	Version string `json:"version,omitempty"`
	Owner   string `json:"owner,omitempty"` // the name
	Setup
	Listing    Listing `json:"listing,omitzero"`
	Seats      int     `json:"seats"`
	Taken      int     `json:"taken"`
	Vacancies  int     `json:"vacancies"`
	Spectators int     `json:"spectators,omitempty"`
	Locked     bool    `json:"locked,omitempty"`
	Running    bool    `json:"running,omitempty"`
}

// Page is the answer to a filter.
type Page struct {
	Rooms []Summary `json:"rooms"`
	More  bool      `json:"more,omitempty"`
}

// Passes reports whether a room of the filter's game is to be listed.
func (f *Filter) Passes(s *Summary) bool {
	for key, want := range f.Tags {
		if got, has := s.Listing.Tags[key]; !has || got != want {
			return false
		}
	}
	switch {
	case f.Version != "" && s.Version != f.Version, f.Region != "" && s.Region != f.Region:
		return false
	case f.Unlocked && s.Locked, f.Waiting && s.Running, s.Vacancies < f.Vacancies:
		return false
	}
	return strings.Contains(strings.ToLower(s.Listing.Title), strings.ToLower(f.Title))
}

// PageSize returns the most rooms that the answer has.
func (f *Filter) PageSize() int { return cmp.Or(f.Limit, MaxPage) }

// Merge returns the first page of several servers' pages.
func (f *Filter) Merge(pages []Page) Page {
	var merged Page
	for _, p := range pages {
		merged.Rooms = append(merged.Rooms, p.Rooms...)
		merged.More = merged.More || p.More
	}
	slices.SortStableFunc(merged.Rooms, func(a, b Summary) int { return cmp.Compare(a.Code, b.Code) })
	// A room that is moving may be on two servers for a moment.
	merged.Rooms = slices.CompactFunc(merged.Rooms, func(a, b Summary) bool { return a.Code == b.Code })
	if len(merged.Rooms) > f.PageSize() {
		merged.Rooms, merged.More = merged.Rooms[:f.PageSize()], true
	}
	return merged
}
