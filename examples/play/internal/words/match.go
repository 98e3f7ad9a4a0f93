package words

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// NoPausesLeft answers a player whom the rules allow no further pause.
const NoPausesLeft = "You have no pauses left."

// Pauser is what a session knows of its pause.
type Pauser interface {
	PausedBy() peer.ID
	PauseTimeLeft() (left time.Duration, limited bool)
	PausesLeft(id peer.ID) (left int, limited bool)
}

var (
	paused     = phrase{"NAME has paused the match", "You have paused the match"}
	pausesLeft = phrase{", and has %s left", ", and have %s left"}
)

// Pause says that who has paused the match. If the rules ration pauses, it adds how many who has left, and when this one ends.
func Pause(match Pauser, who Who) string {
	text := paused.about(who)
	if left, limited := match.PausesLeft(match.PausedBy()); limited {
		text += fmt.Sprintf(pausesLeft.about(who), count(left, "pause"))
	}
	text += "."
	if left, limited := match.PauseTimeLeft(); limited {
		text += fmt.Sprintf("\nPlay goes on in %s.", seconds(left))
	}
	return text
}

// Grace says how long an opponent who has gone may take to return.
func Grace(name string, left time.Duration) string {
	return fmt.Sprintf("%s has %s to return, or you win by forfeit.", name, seconds(left))
}

// Result names the winner, whose seat is negative for a draw.
func Result(winner kernel.Seat, names []string) string {
	if winner < 0 || int(winner) >= len(names) {
		return "A draw"
	}
	return names[winner] + " wins"
}

// Forfeit is the result of a match that the opponent has left.
func Forfeit(winner string) string { return winner + " wins by forfeit" }

// Players lists who played a match, in a length that suits a heading.
func Players(names []string) string {
	if len(names) <= 2 {
		return strings.Join(names, " against ")
	}
	return fmt.Sprintf("%s, %s and %s", names[0], names[1], count(len(names)-2, "other"))
}

var refusals = map[skirmish.Refusal]string{
	skirmish.NoGold:   "You do not have enough gold.",
	skirmish.NoRoom:   "Something is in the way.",
	skirmish.NoUnits:  "No selected unit can do that.",
	skirmish.NoTarget: "That target is gone.",
	skirmish.AtLimit:  "You cannot have any more units.",
	skirmish.TooMany:  "That was too many orders at once.",
}

// Refusal says why an order in a skirmish did nothing.
func Refusal(why skirmish.Refusal) string {
	if sentence, known := refusals[why]; known {
		return sentence
	}
	return "That order cannot be carried out."
}

// Clock writes a time as minutes and seconds, such as 1:05.
func Clock(d time.Duration) string {
	return fmt.Sprintf("%d:%02d", int(d.Minutes()), int(d.Seconds())%60)
}

// seconds rounds up, so that a countdown shows 1 until it ends.
func seconds(d time.Duration) string { return count(max(int(math.Ceil(d.Seconds())), 1), "second") }

func count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
