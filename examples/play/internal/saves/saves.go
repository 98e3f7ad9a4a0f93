// Package saves keeps a saved game on disk, or in a browser's storage.
//
// The file is a plain snapshot, which the isotick tool can read. A second file beside it holds the player's seat. Online the
// session finds that seat by itself, but against bots every seat is this machine's.
package saves

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/storage"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/kernel"
)

const seatSuffix = ".seat"

// Game is a saved game that is known to load.
type Game struct {
	Snapshot []byte
	Match    kernel.Match
	Seat     kernel.Seat // of the player who saved it
}

// Write replaces the saved game at path. If it cannot write the new one, the old one stays.
func Write(path string, snapshot []byte, seat kernel.Seat) error {
	if err := storage.Write(path, snapshot); err != nil {
		return err
	}
	return storage.Write(path+seatSuffix, fmt.Appendln(nil, seat))
}

// Read returns the saved game at path. Its errors are explained for the player.
func Read[S, I any](rules kernel.Game[S, I], path string) (*Game, error) {
	snapshot, err := storage.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, words.Explain(err, "There is no saved game yet. F5 saves one during a match.")
	}
	if err != nil {
		return nil, words.Explain(err, "The saved game cannot be read.")
	}
	sim, err := kernel.Load(rules, snapshot)
	if err != nil {
		return nil, words.Explain(fmt.Errorf("%s: %w", path, err), "The saved game is damaged, or is from another game or version.")
	}
	match := sim.Match()
	return &Game{Snapshot: snapshot, Match: match, Seat: readSeat(path, match.Seats)}, nil
}

// readSeat returns the first seat for a snapshot that came without a sound note of one, such as a friend's.
func readSeat(path string, seats int) kernel.Seat {
	text, err := storage.Read(path + seatSuffix)
	if err != nil {
		return 0
	}
	seat, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || seat < 0 || seat >= seats {
		return 0
	}
	return kernel.Seat(seat)
}
