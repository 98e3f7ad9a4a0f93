// Package served gives package replica what is no part of a game: a clock, and rules that only read the state.
package served

import (
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

type state struct{ Began int64 }

var game = kernel.Game[state, uint8]{
	Step: func(s *state, _ *kernel.Frame[uint8]) {
		s.Began = time.Now().Unix()
	},
}

var views int

var rules = replica.Rules[state]{See: func(*state, *replica.View) { views++ }}

func serve() {
	config := session.Config[state, uint8]{Clock: time.Now}
	_, _ = replica.Serve(game, rules, config, replica.ServerOptions{})
	_, _ = replica.Standby(game, rules, config, replica.Options{})
}
