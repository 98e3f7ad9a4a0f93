// Package planted tests which tool names each known cause of a desync. docs/determinism.md shows the result.
//
// The games are in testdata, so that the analyzer's run over ./... leaves them out.
package planted
