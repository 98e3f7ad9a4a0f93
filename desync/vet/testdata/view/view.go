package view

import (
	"github.com/isotick/isotick/desync/vet/testdata/lib"
	"github.com/isotick/isotick/desync/vet/testdata/reads"
)

func init() { reads.Team = 1 }

func draw() {
	reads.Team = 2     // want `^assigns package variable reads.Team, which the simulation reads at .*reads.go:\d+ \(Step\); `
	lib.Difficulty = 2 // want `lib.Difficulty, .* \(Step -> lib.Level\)`
	reads.Team = 3     //isotick:ignore every peer sets the same
	reads.Spare = 2
}
