// Package cli is the isotick tool as a library. Re-simulating a match takes the game's code, so a game builds the
// tool around itself:
//
//	func main() {
//		cli.Main(cli.NewGame(mygame.Game))
//	}
//
// That is enough for the replay commands and for host. [GameOf.WithDemo] adds bots, for demo and play.
package cli
