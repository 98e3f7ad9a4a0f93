// Package layers holds the test of which package may import which. docs/architecture.md describes the layers.
package layers
