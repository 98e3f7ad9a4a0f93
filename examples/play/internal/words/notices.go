package words

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/isotick/isotick/session"
)

// Who is the peer that a sentence is about.
type Who struct {
	Name string // it begins the sentence
	Self bool   // the peer is this machine
}

// A phrase is a sentence about another peer, in which NAME stands for the name, and one about this machine.
// An empty sentence is not shown.
type phrase struct{ other, self string }

// silent is for what the player need not read.
var silent phrase

func forAll(sentence string) phrase { return phrase{sentence, sentence} }

func (p phrase) about(who Who) string {
	if who.Self {
		return p.self
	}
	return strings.ReplaceAll(p.other, "NAME", who.Name)
}

var notices = map[session.NoticeKind]phrase{
	session.PeerDropped:   {other: "NAME is no longer in the match."},
	session.PeerLeaving:   {other: "NAME is no longer in the match."},
	session.PeerArriving:  {other: "NAME is loading the match."},
	session.PeerReady:     {other: "NAME is ready to play."},
	session.PeerJoined:    {"NAME has joined the match.", "You have joined the match."},
	session.Substituted:   {"NAME takes another player's place in the saved game.", "You take another player's place in the saved game."},
	session.SeatsReleased: {other: "A place in the match has become free."},
	session.RuleBroken:    {other: "NAME tried something that the rules of this match forbid."},
	session.SpeedChanged:  {other: "NAME has changed the speed of the game."},
	session.ServerChanged: forAll("Another server has taken over the match."),
	session.RecordFailed:  forAll("The rest of this match cannot be recorded."),
	session.OverBudget:    forAll("Your last order did not get through. Give it again."),
	session.Repaired:      forAll("The game went out of sync, and has been put right."),

	// The screen itself changes for these.
	session.Started:  silent,
	session.Paused:   silent,
	session.Unpaused: silent,
	// A link that holds the match up is named by Wait, for as long as it does.
	session.LinkInterrupted: silent,
	session.LinkResumed:     silent,
	// The peer that differed has gone or is reloaded, and the match goes on as it was.
	session.Desynced: silent,
}

var departures = map[session.DropReason]phrase{
	session.Left:      {other: "NAME has left the match."},
	session.TimedOut:  {other: "NAME has lost the connection."},
	session.Parted:    {other: "NAME has lost the connection."},
	session.Restarted: {other: "NAME has restarted the game."},
	session.Removed:   {other: "NAME was removed from the match."},
	session.TooSlow:   {other: "NAME could not keep up with the match."},
}

// Notice returns the news of a notice about who, or "" if the player need not know. A kind from a later release has no news.
func Notice(n session.Notice, who Who) string {
	p := notices[n.Kind]
	if n.Kind == session.PeerDropped || n.Kind == session.PeerLeaving {
		p = cmp.Or(departures[n.Reason], p)
	}
	return p.about(who)
}

var waits = map[session.Cause]phrase{
	session.CauseLink:   {"NAME has a connection problem.", "You have a connection problem."},
	session.CauseCPU:    {"NAME is running too slowly for the match.", "This computer is running too slowly for the match."},
	session.CausePlayer: {"NAME has yet to move.", "It is your move."},
	session.CauseVote:   {"NAME has yet to notice that a player has gone.", "A player has gone, and the match will go on in a moment."},
	session.CauseHash:   {"NAME has yet to confirm the latest moves.", "The latest moves are being confirmed."},
	session.CauseResync: forAll(outOfSync),
}

var unknownWait = phrase{"NAME is holding up the match.", "The match is held up."}

// Wait says why who holds up the match, and from the second second on for how long.
func Wait(w session.Wait, who Who) string {
	sentence := cmp.Or(waits[w.Cause], unknownWait).about(who)
	if seconds := int(w.For.Seconds()); seconds >= 2 {
		return fmt.Sprintf("%s This has lasted %d seconds.", sentence, seconds)
	}
	return sentence
}
