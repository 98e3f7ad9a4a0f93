package skirmish

import "github.com/isotick/isotick/kernel"

// lookEvery is the number of ticks between a unit's searches for an enemy. Units take turns, to keep the ticks even.
const lookEvery = 8

// fight leaves the dead standing until bury, so that two units can kill each other whichever comes first in the table.
func (s *State) fight(f *frame) {
	for id, u := range s.Units.All() {
		if u.Reload > 0 {
			u.Reload--
		}
		st := u.Kind.stats()
		armedAndIdle := u.Order == Idle && u.Kind != Worker && st.Damage > 0
		onGuard := u.Order == Advancing || armedAndIdle
		if !onGuard && u.Order != Attacking {
			continue
		}
		enemy := s.Units.Get(u.Target)
		inRange := enemy != nil && u.reaches(enemy)
		// Seats start in alternate slots, so dividing by their number gives like units of all seats the same turn.
		turn := f.Tick + kernel.Tick(id.Index()/len(s.Players))
		if onGuard && !inRange && turn%lookEvery == 0 {
			u.Target = s.grid.nearestEnemy(u, sight)
			enemy = s.Units.Get(u.Target)
			inRange = enemy != nil && u.reaches(enemy)
		}
		unreachable := !inRange && u.Kind.IsBuilding()
		if u.Order == Attacking && (enemy == nil || unreachable) {
			u.begin(Idle, 0)
		}
		if !inRange || u.Reload > 0 {
			continue
		}
		if enemy.HP > 0 && enemy.HP <= st.Damage {
			s.Players[u.Seat].Kills++
		}
		enemy.HP -= st.Damage
		u.Reload = st.Reload
		kernel.Emit(f, Struck{id, u.Target, u.Kind})
	}
}

func (s *State) bury(f *frame) {
	for id, u := range s.Units.All() {
		if u.HP <= 0 {
			s.remove(f, id, u)
		}
	}
}

func (s *State) remove(f *frame, id kernel.Entity, u *Unit) {
	kernel.Emit(f, Died{id, u.Owner(), u.Kind, int16(u.Pos.X.Int()), int16(u.Pos.Y.Int())})
	s.count(u.Owner(), u.Kind, -1)
	s.Units.Remove(id)
}
