// Package finding is the analyzer's result, in the form that the search for a desync's source line reads.
package finding

import "go/token"

// Finding is one diagnostic.
type Finding struct {
	Rule    string
	Message string    // what is wrong and the remedy, without the chain of calls
	Pos     token.Pos // of the diagnostic, which for another package's code is the call that enters that package
	// Site is where the simulation meets the fault, as an import path, a file's name and a line: "a.b/game/ai.go:31".
	Site string
}
