// Package netsim is a virtual network for tests: latency, jitter, burst loss, duplication, reordering, limited
// bandwidth and one-way cuts, in virtual time.
//
// The same seed and the same calls give the same deliveries. Each direction of each link draws its own random numbers,
// so more traffic on one does not change the luck of another. A [Network] starts no goroutine, allocates nothing in
// steady state, and must be used from one goroutine at a time, endpoints included.
package netsim
