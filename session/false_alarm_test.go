package session_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/session"
)

// The liar's packets say that it differs, and its evidence then shows that it does not.
func TestAPlayerThatRaisesFalseAlarmsIsDroppedBeforeTheRepairsRunOut(t *testing.T) {
	c := newChaos(t, 1)
	c.field = arena.NewTally(t, 1, plain, near, 1, 2)
	c.lie = &lie{wrongHash: true}
	c.Config.Repairs = 50
	c.desyncTick = -1
	c.start(1)
	c.start(2)
	c.Run(time.Second)
	victim := c.latest[1]
	c.startLying(c.latest[2], victim)
	c.Run(10 * time.Second)
	if alarms := len(victim.Told(session.Desynced)); victim.Err != nil || alarms != 3 || !toldGone(victim.Seen, 2) {
		t.Errorf("after %d alarms the victim has the error %v, and was told %v", alarms, victim.Err, victim.Seen)
	}
}
