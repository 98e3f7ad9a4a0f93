package secret

import (
	"maps"
	"time"

	"github.com/isotick/isotick/desync/vet/testdata/secret/cards"
	"github.com/isotick/isotick/kernel"
)

type plan struct{ Goal, Step int }

func (p *plan) set(goal int) { p.Goal = goal }
func (p *plan) reset()       { p.set(0) }
func (p *plan) done() bool   { return p.Goal == p.Step }

func zero(n *int)     { *n = 0 }
func get(n *int) int  { return *n }
func leak(n *int) any { return n }

type nested []nested

type state struct {
	plan   `isotick:"secret"`
	Open   int
	Ammo   int                 `isotick:"owner"`
	Gold   int                 `json:"gold" isotick:"cut, secret"`
	Deck   []int               `isotick:"secret"`
	Hand   [3]int              `isotick:"secret"`
	Seen   map[int]bool        `isotick:"secret"`
	Next   *plan               `isotick:"secret"`
	Past   kernel.History[int] `isotick:"secret"`
	Hidden cards.Pile          `isotick:"secret"`
	Rules  *plan               `isotick:"const"`
	Pile   cards.Pile
	Rand   kernel.SecretRand
	Dice   []kernel.SecretRand
	Tree   nested
}

type frame = kernel.Frame[int]

var _ = kernel.Game[state, int]{Init: begin, Step: step, Decide: decide}

func begin(s *state, m kernel.Match) error {
	s.Rand = kernel.NewSecretRand(m.Seed)
	s.Open = s.Rand.IntN(6) + s.Gold
	return nil
}

func step(s *state, f *frame) {
	reads(s, f)
	writes(s, f)
	shared(s)
	s.Open = s.Gold //isotick:ignore the prediction may be wrong here
	s.Open = int(s.Pile.Log())
}

func reads(s *state, f *frame) {
	s.Open = s.Ammo + len(s.Tree)
	s.Open = s.Gold             // want `^reads secret field state.Gold, which is zero in a replica client's prediction \(Step -> secret.step -> secret.reads\); move this code to Game.Decide$`
	s.Open = s.Goal             // want `state.plan`
	s.Open = len(s.Deck)        // want `state.Deck`
	s.Open = s.Hand[1]          // want `state.Hand`
	s.Open = s.Rand.IntN(6)     // want `state.Rand`
	s.Open = s.Dice[0].IntN(6)  // want `state.Dice`
	s.Open = get(&s.Gold)       // want `state.Gold`
	s.Hand[s.Gold] = 1          // want `state.Gold`
	s.Deck[0] = 1               // want `state.Deck`
	s.Deck = s.Deck[1:]         // want `state.Deck`
	s.Seen[1] = true            // want `state.Seen`
	s.Next.Goal = 1             // want `state.Next`
	s.Next.reset()              // want `state.Next`
	s.done()                    // want `state.plan`
	s.Past.At(f.Tick, 0)        // want `state.Past`
	leak(&s.Gold)               // want `state.Gold`
	s.Pile.Peek()               // want `Pile.Under, .* at .*cards/cards.go:\d+ \(Step -> secret.step -> secret.reads -> cards.Pile.Peek\)`
	s.Hidden.Bury()             // want `state.Hidden`
	more := append(s.Deck, 1)   // want `state.Deck`
	s.Open = copy(s.Deck, more) // want `state.Deck`
	gold := &s.Gold             // want `state.Gold`
	s.Open = *gold
	for _, card := range s.Hand { // want `state.Hand`
		s.Open += card
	}
}

func writes(s *state, f *frame) {
	*s = state{Gold: 1}
	s.Gold, s.Goal = 1, 2
	s.Gold++
	s.Gold += s.Open
	s.Deck = append(s.Deck, 1)
	s.Deck = append(s.Deck[:0], 1)
	s.Deck = s.Deck[:0]
	s.Rand = kernel.NewSecretRand(1)
	s.Past.Record(f.Tick, s.Open)
	s.Past.Clear()
	s.reset()
	s.Pile.Bury()
	s.Hidden.Reset()
	zero(&s.Gold)
	clear(s.Hand[:])
	delete(s.Seen, len(s.Hand))
	for i := range s.Hand {
		s.Hand[i] = 0
	}
	past := &s.Past
	past.Clear()
}

func shared(s *state) {
	s.Open = s.Gold // want `\(Step -> secret.step -> secret.shared\)`
}

func decide(s *state, f *frame) {
	shared(s)
	loot(s)
	s.Past.At(f.Tick, 0)
	s.Pile.Peek()
	time.Now()       // want `clock.*\(Decide -> secret.decide\)`
	s.Rules.Goal = 1 // want `writes to const data state.Rules`

	// The comment is for the clock, although the read of the secret comes first on the line.
	s.Open = s.Gold + time.Now().Second() //isotick:ignore this is a test
}

func loot(s *state) {
	s.Rand.Shuffle(len(s.Deck), func(i, j int) { s.Deck[i], s.Deck[j] = s.Deck[j], s.Deck[i] })
	s.Open = s.Rand.Range(1, 6) + int(s.Rand.Fixed().Int())
	maps.DeleteFunc(s.Seen, func(int, bool) bool { return s.Rand.Chance(1, 2) }) // want `carries s.Rand`
}

var _ = cards.New(func(s *state, _ *frame) {
	s.Open = s.Gold // want `state.Gold.*given to cards.New`
}, func(s *state, _ *frame) {
	s.Open = s.Gold
	s.Rules.Goal = 1 // want `const data.*given to cards.New`
})
