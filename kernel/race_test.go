//go:build race

package kernel_test

// The race detector makes sync.Pool drop items, which counts as allocation.
const raceEnabled = true
