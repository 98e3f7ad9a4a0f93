//go:build !js

package lobby

import (
	"net/http"

	"github.com/isotick/isotick/peer/quicnet"
)

type httpClient = *http.Client

// defaultIdentity returns the identity of a member whose config has none.
func defaultIdentity(Config) quicnet.Identity { return quicnet.NewIdentity() }

// occupy does what the platform needs while a member is in a room. A native program needs nothing.
func occupy(Config) (release func()) { return func() {} }
