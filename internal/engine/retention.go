package engine

// largeStateBytes is the size from which the snapshots of a state are worth releasing on every frame.
const largeStateBytes = 4 << 10

// HasLargeState reports whether snapshots should be released on every frame, and not only with the chores.
func (e *Engine) HasLargeState() bool { return e.largeState }

// ReleaseSnapshots records the verified ticks, and frees the snapshots that no capture can need any more.
func (e *Engine) ReleaseSnapshots() {
	verified := e.Topology.Verified()
	e.Recording.Write(verified)
	e.Match.Game.Release(verified - int64(e.Config.Policy.Stress))
}
