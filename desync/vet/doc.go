// Package vet finds code that can make a game desync, without running it. [Analyzer] starts at the Init, Step, Decide
// and Sanitize of every kernel.Game, follows calls across packages, and reports map order, the clock, global random
// numbers, files and the environment, concurrency, writes outside the state or to const data, reads of what the view
// writes, floats, unstable sorts and misused fixed-point numbers. It also reports a secret field that Step reads.
// Each finding has its call chain and a remedy.
//
// Run it as isotick vet ./... or go vet -vettool=$(which isotick) ./..., or add it to any analysis driver.
//
// A comment with a reason, on the line of a finding or just above it, silences that one finding:
//
//	//isotick:ignore a sum is the same in any order
//	for _, gold := range s.Purses {
package vet
