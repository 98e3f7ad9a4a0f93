// Package nav finds paths on a grid and moves crowds along them, with the same result on every machine.
//
// Three kinds of thing are plain data for the game's state, and roll back with it: the [Grid], work that spans ticks
// ([Search] and [Field]), and each [Agent]. The others are working memory, which never affects a result: [Finder], [Crowd]
// and [Index].
//
//	type State struct {
//		Grid   nav.Grid
//		Field  nav.Field
//		Agents []nav.Agent
//		Finder nav.Finder `isotick:"-"`
//		Crowd  nav.Crowd  `isotick:"-"`
//	}
//
// Units move in eight directions. A diagonal costs the root of 2, and cuts no corner. Lengths are in cells. A unit's size is
// the side of the square that it covers, from 1 to [MaxSize].
//
// Nothing panics: a cell outside the grid is blocked, and a number outside its range is clamped. Nothing allocates once its
// memory has grown to the size of the task. Results and saved fields never change between releases, down to the choice among
// equal paths.
package nav
