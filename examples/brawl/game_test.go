package brawl

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/simtest"
)

func TestGameIsDeterministic(t *testing.T) {
	suite := simtest.New(Game)
	suite.Bot = func(seat kernel.Seat, seed uint64) func(*State) Input { return NewBot(seat, seed).Input }
	if !testkit.Soak() {
		suite.Match.Seats = MaxSeats
		suite.Runs, suite.Ticks = 2, 400
	}
	suite.Check(t)
}

// bout is a match of two, whose fighters have landed on the highest things under their spawns and can be hit.
type bout struct {
	*kernel.Sim[State, Input]
	me, other *Fighter
}

func newBout() bout {
	sim := testkit.Must(kernel.New(Game, Options{}.Match(2, 1)))
	for range shieldTicks + 1 {
		sim.Step(nil)
	}
	return bout{sim, &sim.State().Fighters[0], &sim.State().Fighters[1]}
}

func (b bout) hold(in Input, ticks int) {
	for range ticks {
		b.Step([]Input{in, 0})
	}
}

// stand puts a fighter's feet just above a place, which is in centimetres.
func (b bout) stand(me *Fighter, x, y int) {
	me.Mover.Pos = cm(x, y+2).Add(fixed.Vec2{Y: halfHeight})
	me.Mover.Vel = fixed.Vec2{}
	me.Mover.Grounded = false
	b.State().World.SetPos(me.Mover.Body, me.Mover.Pos)
}

func TestAFighterDropsThroughAPlatformAndRunsDownTheSlope(t *testing.T) {
	b := newBout()
	if b.me.Mover.Ground != b.State().Platforms[0] {
		t.Fatalf("the fighter has not landed on the platform: %+v", b.me.Mover)
	}
	b.hold(Drop, 40)
	for range 22 {
		b.hold(Right, 1)
		if !b.me.Mover.Grounded || b.me.Mover.Ground != b.State().Island {
			t.Fatalf("the fighter is off the island: %+v", b.me.Mover)
		}
	}
	if feet := b.me.Mover.Pos.Y - halfHeight; feet > ledgeY/2 {
		t.Errorf("the feet are still at %v", feet)
	}
}

func TestAMovingPlatformCarriesAFighter(t *testing.T) {
	b := newBout()
	w, ferry := &b.State().World, b.State().Platforms[2]
	b.stand(b.me, 400, 570)
	b.hold(0, 3*TickRate)
	if b.me.Mover.Ground != ferry || w.Pos(ferry).X > 0 || (b.me.Mover.Pos.X-w.Pos(ferry).X).Abs() > fixed.One/10 {
		t.Errorf("the fighter is at %v, and the platform at %v", b.me.Mover.Pos, w.Pos(ferry))
	}
}

func TestAFightersWeightTipsTheSeesaw(t *testing.T) {
	b := newBout()
	b.stand(b.me, -180, 250)
	b.hold(0, TickRate)
	if angle := b.State().World.Angle(b.State().Seesaw); angle < fixed.One/5 || b.me.Mover.Ground != b.State().Seesaw {
		t.Errorf("the seesaw is at %v rad, and the fighter is %+v", angle, b.me.Mover)
	}
}

func TestACrateCanBePushedAndStoodOn(t *testing.T) {
	b := newBout()
	w, crates := &b.State().World, b.State().Crates
	b.stand(b.me, -200, 0)
	b.stand(b.other, 300, 180)
	b.hold(Left, TickRate)
	if at := w.Pos(crates[0].Body); at.X > cm(-350, 0).X {
		t.Errorf("the pushed crate is at %v", at)
	}
	if b.other.Mover.Ground != crates[3].Body || b.me.Damage+b.other.Damage > 0 {
		t.Errorf("the fighters are %+v and %+v", b.me, b.other)
	}
}

func TestKnockbackGrowsWithDamageAndIsTheSameToEitherSide(t *testing.T) {
	launch := func(damage int32, direction int8) fixed.Vec2 {
		b := newBout()
		b.stand(b.me, 0, 0)
		b.stand(b.other, 120*int(direction), 0)
		b.me.Facing = direction
		b.other.Damage = damage
		b.hold(Smash, int(smash.from)+1)
		vel := b.other.Mover.Vel
		b.hold(Smash, int(smash.ticks))
		if b.other.Damage != damage+smash.damage {
			t.Errorf("a smash has turned a damage of %d into %d", damage, b.other.Damage)
		}
		return vel
	}
	fresh, worn, mirrored := launch(0, 1), launch(100, 1), launch(100, -1)
	if fresh.X <= 0 || worn.X < 2*fresh.X || mirrored != facing(worn, -1) {
		t.Errorf("the launches are %v, %v and %v", fresh, worn, mirrored)
	}
}

func TestTwoWhoStrikeOnOneTickBothHit(t *testing.T) {
	b := newBout()
	b.stand(b.me, -50, 0)
	b.stand(b.other, 50, 0)
	for range jab.ticks {
		b.Step([]Input{Jab, Jab})
	}
	if b.me.Damage != jab.damage || b.other.Damage != jab.damage {
		t.Errorf("the damage is %d and %d", b.me.Damage, b.other.Damage)
	}
}

func TestAStruckCrateHurts(t *testing.T) {
	b := newBout()
	b.State().World.SetPos(b.State().Crates[1].Body, cm(-800, 145))
	b.stand(b.me, -410, 0)
	b.stand(b.other, 0, 0)
	b.hold(Smash, TickRate)
	if b.other.Damage != crateBlow.damage || b.me.Damage != 0 {
		t.Errorf("the thrower has a damage of %d, and the target %d", b.me.Damage, b.other.Damage)
	}
}

func TestFallsCostStocksAndEndTheMatch(t *testing.T) {
	b := newBout()
	for stocks := int32(2); stocks >= 0; stocks-- {
		if !b.me.OnStage || b.Ended() {
			t.Fatalf("ended is %v, and the fighter is %+v", b.Ended(), b.me)
		}
		b.me.Damage = 50
		b.stand(b.me, 0, -1000)
		b.hold(0, 1)
		if b.me.Stocks != stocks || b.me.OnStage || b.me.Damage != 0 {
			t.Fatalf("after a fall the fighter is %+v", b.me)
		}
		if stocks > 0 {
			b.hold(0, respawnTicks)
		}
	}
	if !b.Ended() || b.State().Leader() != 1 {
		t.Errorf("ended is %v, and %s", b.Ended(), b.State().Summary())
	}
}

func TestAnAbsentSeatEntersLateOrIsOut(t *testing.T) {
	sim := testkit.Must(kernel.New(Game, Options{}.Match(3, 1)))
	fighters := sim.State().Fighters
	sim.SetPresent(1, false)
	sim.SetPresent(2, false)
	for range GraceTicks - 1 {
		sim.Step(nil)
	}
	if fighters[1].OnStage || fighters[2].Stocks == 0 {
		t.Fatalf("within the grace the fighters are %+v", fighters)
	}
	sim.SetPresent(1, true)
	sim.Step(nil)
	if !fighters[1].OnStage || fighters[2].Stocks != 0 || sim.Ended() {
		t.Errorf("after the grace the fighters are %+v", fighters)
	}
}

func TestABotComesBackFromBesideTheIsland(t *testing.T) {
	for _, from := range [][2]int{{-1400, 0}, {1000, -200}, {1600, 400}} {
		b := newBout()
		b.stand(b.me, from[0], from[1])
		bot := NewBot(0, 1)
		for range 3 * TickRate {
			b.hold(bot.Input(b.State()), 1)
		}
		if b.me.Stocks != 3 || b.me.Mover.Pos.X.Abs() > ledgeX || b.me.Mover.Pos.Y < 0 {
			t.Errorf("from %v the bot is %+v", from, b.me)
		}
	}
}

func TestBotsFightAMatchToItsEnd(t *testing.T) {
	sim := testkit.Must(kernel.New(Game, Options{Stocks: 1}.Match(MaxSeats, 1)))
	var bots []*Bot
	for seat := range kernel.Seat(MaxSeats) {
		bots = append(bots, NewBot(seat, 1))
	}
	inputs := make([]Input, MaxSeats)
	var mostDamage int32
	for !sim.Ended() && sim.Tick() < 300*TickRate {
		for seat, bot := range bots {
			inputs[seat] = bot.Input(sim.State())
			mostDamage = max(mostDamage, sim.State().Fighters[seat].Damage)
		}
		sim.Step(inputs)
	}
	if !sim.Ended() || mostDamage < 50 {
		t.Errorf("at tick %d, with a damage of up to %d, %s", sim.Tick(), mostDamage, sim.State().Summary())
	}
}

func TestSanitizeDropsOpposedAndUnknownButtons(t *testing.T) {
	if got := sanitize(Left | Right | Jump | 1<<7); got != Jump {
		t.Errorf("got %08b", got)
	}
}

func TestAWrongMatchIsNamed(t *testing.T) {
	for options, want := range map[string]string{
		`{"stock":1}`: `"stock"`, `{"stocks":100}`: "use 1 to 99", `{"ticks":-1}`: "is -1", `{} {}`: "after its closing brace",
	} {
		_, err := kernel.New(Game, kernel.Match{Seats: 2, Options: []byte(options)})
		testkit.WantError(t, err, want)
	}
	_, err := kernel.New(Game, kernel.Match{Seats: 1})
	testkit.WantError(t, err, "use 2 to 4")
}
