// Package online holds what every program that plays a duel among peers must agree on, so that a bot can meet a person.
package online

import (
	"time"

	"github.com/isotick/isotick/session"
)

// Rules keep an opponent from stopping or steering the match. A pause is long enough for the grace before a forfeit.
var Rules = session.Rules{Pauses: 3, PauseLength: 30 * time.Second, NoSpeed: true, NoRemove: true, NoResume: true}
