package peer

// Identity says who is behind an ID. An ID names a machine in one match, and an identity names a player across matches. The zero
// value says nothing.
type Identity struct {
	// Key is what a player can prove, and no other has: a public key's fingerprint, or an account.
	Key string
	// Name is what the player calls itself. It is used only where no key is recognized.
	Name string
}

// Identifier is optionally implemented by a [Transport] that knows who its peers are. A session then notes in a saved game who
// held each seat, and gives each player its own seats back when the game is resumed.
type Identifier interface {
	// Identify returns the identity of a peer, which may be this one or one that has left, or the zero value. It never blocks.
	Identify(id ID) Identity
}
