package session

import "fmt"

// stress runs the newest ticks again, and ends the session if one comes out differently.
func (d *driver) stress() {
	tick, differences := d.game.Stress(d.policy.Stress, func(tick int64) uint64 { return d.history.At(tick).Hash })
	if differences != "" {
		d.fail(&detailed{ErrDesync, fmt.Sprintf("desync: tick %d changed when it was run again, %s", tick, differences)})
	}
}
