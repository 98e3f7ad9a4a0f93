package view

import "github.com/isotick/isotick/replica"

// Replica is a replica's client with the Previous and Alpha of a session, so that one view draws every mode.
//
// The client itself interpolates and smooths the fields that are tagged step or angle, and snaps where a field tagged cut
// changes. Doing that twice would only add lag, so a [Smoother] returns a Replica's values as they are.
type Replica[S, I any] struct{ *replica.Client[S, I] }

// OfReplica wraps a client.
func OfReplica[S, I any](client *replica.Client[S, I]) Replica[S, I] { return Replica[S, I]{client} }

// Previous returns State, which is ready to draw.
func (r Replica[S, I]) Previous() *S { return r.State() }

// Alpha returns 1.
func (Replica[S, I]) Alpha() float64 { return 1 }

// blender is a Timeline whose state is interpolated and smoothed already.
type blender interface{ blends() }

func (Replica[S, I]) blends() {}
