package lobby

import (
	"sync"

	"github.com/isotick/isotick/internal/jsutil"
	"github.com/isotick/isotick/peer/quicnet"
)

// httpClient takes an *http.Client, so that a native program compiles as it is. Importing net/http would add 60 kB to every game's download.
type httpClient = any

// tabIdentityName is the name in the browser's storage of the key that players get by default.
const tabIdentityName = "lobby"

// occupants counts the rooms of this page that are open, by their identities.
var occupants = struct {
	sync.Mutex
	rooms map[quicnet.Fingerprint]int
}{rooms: map[quicnet.Fingerprint]int{}}

// defaultIdentity returns the tab's own identity, so that a reload returns to the seat. A new one has to do for a spectator, for a
// second player on the same page, and where the browser denies its storage.
func defaultIdentity(c Config) quicnet.Identity {
	if c.Spectate {
		return quicnet.NewIdentity()
	}
	stored, err := quicnet.LoadOrCreateIdentity(tabIdentityName)
	occupants.Lock()
	defer occupants.Unlock()
	if err != nil || occupants.rooms[stored.Fingerprint()] > 0 {
		return quicnet.NewIdentity()
	}
	return stored
}

// occupy does what a page needs while a member is in a room: it notes the identity as taken, and keeps a hidden tab running.
func occupy(c Config) (release func()) {
	key := c.Identity.Fingerprint()
	count := func(change int) {
		occupants.Lock()
		defer occupants.Unlock()
		occupants.rooms[key] += change
		if occupants.rooms[key] == 0 {
			delete(occupants.rooms, key)
		}
	}
	count(1)
	letSleep := jsutil.KeepTimersAwake()
	return func() {
		letSleep()
		count(-1)
	}
}
