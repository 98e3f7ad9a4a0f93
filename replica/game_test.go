package replica_test

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

type input struct {
	X, Y int8
	Fire bool `isotick:"once"`
	Aim  fixed.Vec2
	Lag  kernel.Lag
}

type player struct {
	Seat kernel.Seat                `isotick:"seat"`
	Pos  fixed.Vec2                 `isotick:"pos,step=1/32"`
	Life uint8                      `isotick:"cut"`
	Ammo uint16                     `isotick:"owner"`
	Past kernel.History[fixed.Vec2] `isotick:"secret"`
}

type bullet struct {
	Seat kernel.Seat `isotick:"seat"`
	Pos  fixed.Vec2  `isotick:"pos,step=1/32"`
	Fuse uint16
}

// thing has every kind of field. The server moves it by Vel.
type thing struct {
	Owner   int8       `isotick:"seat"`
	Pos     fixed.Vec2 `isotick:"pos,step=1/32"`
	Vel     fixed.Vec2 `isotick:"secret"`
	Heading fixed.Q32  `isotick:"angle=8"`
	Far     fixed.Q32  `isotick:"step=1/1000"`
	Life    uint8      `isotick:"cut"`
	Count   int32
	Code    uint32 `isotick:"owner"`
	Diary   string `isotick:"owner"`
	Cargo   []parcel
}

type parcel struct {
	Label    uint8
	Contents uint64 `isotick:"secret"`
}

type row struct {
	Score int32
	Plan  uint8 `isotick:"owner"`
}

type cell struct {
	Height uint32
	Gold   uint16 `isotick:"secret"`
	Wall   bool
}

type world struct {
	Rand    kernel.SecretRand
	Clock   kernel.Tick
	Fuse    uint16 // of a new bullet
	Trap    bool   // makes Step panic where the secret is missing
	Key     uint64 `isotick:"secret"`
	Board   []byte
	Ground  kernel.Paged[cell]
	Quarry  kernel.Paged[cell]   `isotick:"secret"`
	Bodies  []kernel.Entity      `isotick:"seats,owner"`
	Rows    []row                `isotick:"seats"`
	Players kernel.Table[player] `isotick:"predict"`
	Bullets kernel.Table[bullet] `isotick:"predict"`
	Things  kernel.Table[thing]
}

// fired is predicted.
type fired struct {
	Seat kernel.Seat `isotick:"seat"`
	Ammo uint16
	From fixed.Vec2 `isotick:"loose,step=1/32"`
}

// rumour goes to the seats in Audience.
type rumour struct {
	Number   int32
	About    kernel.Entity
	Audience uint8 `isotick:"secret"`
}

// aside is not listed.
type aside struct{ Seat kernel.Seat }

const (
	pace       = fixed.One / 8 // of a player, in a tick
	bulletPace = fixed.One / 2
	fullAmmo   = 60000
)

func at(x, y int) fixed.Vec2 {
	return fixed.Vec2{X: fixed.Q32(x) * fixed.One, Y: fixed.Q32(y) * fixed.One}
}

// newGame returns a game whose Decide ends with a test's own script.
func newGame(script func(w *world, f *kernel.Frame[input])) kernel.Game[world, input] {
	return kernel.Game[world, input]{
		Name: "field", Version: "1", TickRate: 60, MaxSeats: kernel.SeatLimit,
		Init: func(w *world, m kernel.Match) error {
			w.Rand = kernel.NewSecretRand(m.Seed)
			w.Key, w.Fuse = w.Rand.Uint64()|1, 60
			w.Bodies, w.Rows = make([]kernel.Entity, m.Seats), make([]row, m.Seats)
			return nil
		},
		Step: step,
		Decide: func(w *world, f *kernel.Frame[input]) {
			decide(w, f)
			script(w, f)
		},
	}
}

func step(w *world, f *kernel.Frame[input]) {
	if w.Trap && w.Key == 0 {
		panic("the key is missing")
	}
	for id, b := range w.Bullets.All() {
		b.Pos.X += bulletPace
		b.Fuse--
		if b.Fuse == 0 {
			w.Bullets.Remove(id)
		}
	}
	for _, p := range w.Players.All() {
		if !f.Present(p.Seat) {
			continue
		}
		in := f.Inputs[p.Seat]
		p.Pos = p.Pos.Add(fixed.Vec2{X: fixed.Q32(in.X) * pace, Y: fixed.Q32(in.Y) * pace})
		if in.Fire && p.Ammo > 0 {
			p.Ammo--
			w.Bullets.Add(bullet{Seat: p.Seat, Pos: p.Pos, Fuse: w.Fuse})
			kernel.Emit(f, fired{Seat: p.Seat, Ammo: p.Ammo, From: p.Pos})
			kernel.Emit(f, aside{p.Seat})
		}
	}
}

func decide(w *world, f *kernel.Frame[input]) {
	w.Clock = f.Tick + 1
	for i := range w.Bodies {
		if seat := kernel.Seat(i); f.Fresh(seat) {
			w.Players.Remove(w.Bodies[seat])
			w.Bodies[seat] = w.Players.Add(player{Seat: seat, Pos: at(0, i), Ammo: fullAmmo})
			w.Rows[seat] = row{}
		}
	}
	for _, p := range w.Players.All() {
		p.Past.Record(f.Tick, p.Pos)
	}
	for _, t := range w.Things.All() {
		t.Pos = t.Pos.Add(t.Vel)
	}
}
