package replica

// RefusedSnapshots returns how many snapshots the client could not read. Stats.Rejected also counts what an earlier link left
// on the way.
func (c *Client[S, I]) RefusedSnapshots() int64 {
	if c.replica.Scene == nil {
		return 0
	}
	return c.replica.Scene.Stats.Refused
}
