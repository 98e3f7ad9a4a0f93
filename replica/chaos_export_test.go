package replica

// RefusedSnapshots returns how many snapshots the client could not read. Stats.Rejected also counts what an earlier link left
// on the way.
func (c *Client[S, I]) RefusedSnapshots() int64 {
	scene := c.picture.(*remote[S, I]).replica.Scene
	if scene == nil {
		return 0
	}
	return scene.Stats.Refused
}
