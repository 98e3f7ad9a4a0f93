// Package desync turns the evidence of a desync into its tick, its fields and its system.
package desync
