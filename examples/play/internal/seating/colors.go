package seating

import (
	"slices"

	"github.com/isotick/isotick/peer/lobby"
)

// Color is a place in the program's palette, and in [ColorNames].
type Color int

// ColorNames are what a member's data may hold. With any other data, a member has no wish.
var ColorNames = []string{
	"blue", "red", "yellow", "violet", "cyan", "orange", "pink", "white",
	"navy", "maroon", "lime", "purple", "teal", "brown", "peach", "gray",
}

// Colors gives each seat a color, alike on every member. Of two who wish for the same, the lower seat gets it. A seat with no wish keeps
// the color of its number unless that is taken, and colors are shared only in a room that has more seats than there are colors.
func Colors(lineup []lobby.Seat) []Color {
	const unset Color = -1
	colors := slices.Repeat([]Color{unset}, len(lineup))
	taken := make([]bool, len(ColorNames))
	grant := func(wish func(seat int) int) {
		for seat := range lineup {
			color := wish(seat)
			if colors[seat] == unset && color >= 0 && !taken[color] {
				colors[seat] = Color(color)
				taken[color] = len(lineup) <= len(ColorNames)
			}
		}
	}
	grant(func(seat int) int { return slices.Index(ColorNames, lineup[seat].Data) })
	grant(func(seat int) int { return seat % len(ColorNames) })
	grant(func(int) int { return slices.Index(taken, false) })
	return colors
}

// ColorsToWish returns the data that this member may choose from: no wish, and each color that it would not have to dispute.
func (t *Table) ColorsToWish() []string {
	wishes := append([]string{""}, ColorNames...)
	if t.Seats > len(ColorNames) {
		return wishes
	}
	return slices.DeleteFunc(wishes, func(wish string) bool {
		return wish != "" && slices.ContainsFunc(t.Rows[:t.Seats], func(r Row) bool { return r.Member != nil && !r.Self && r.Member.Data == wish })
	})
}
