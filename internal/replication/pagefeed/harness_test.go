package pagefeed_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/replication/pagefeed"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// tile is one unit, with a secret between its numbers.
type tile struct {
	Kind   int8
	Ore    uint32 `isotick:"secret"`
	Height int16
	Wet    bool
}

// plot is several units of different widths.
type plot struct {
	Owner  int
	Crops  [11]uint8
	Buried [2]uint16 `isotick:"secret"`
	Value  uint64
}

type land struct {
	Tiles  kernel.Paged[tile]
	Layers [2]struct{ Cells kernel.Paged[uint32] }
	Plots  kernel.Paged[plot]
	Vault  kernel.Paged[uint8] `isotick:"secret"`
}

var landLayout = testkit.Must(layout.Of[land]())

// usualRoom is the bits that the default cap leaves.
const usualRoom = 8000

type server struct {
	t      testing.TB
	state  *land
	cells  *kernel.Paged[uint32] // the first layer
	source *pagefeed.Source
	tick   int64
}

func newServer(t testing.TB) *server {
	s := &server{t: t, state: new(land)}
	s.cells = &s.state.Layers[0].Cells
	s.source = pagefeed.New(landLayout, plan.AddressOf(s.state))
	return s
}

// step ends a tick.
func (s *server) step() {
	for _, p := range landLayout.Paged {
		p.In(plan.AddressOf(s.state)).Seal()
	}
	s.tick++
	s.source.Refresh(s.tick)
	s.source.Upload()
}

// client is a follower and the mirror at its other end.
type client struct {
	*pagefeed.Follower
	server *server
	pages  *mirror.Pages
	mirror *mirror.Mirror
	// allowance is how many more messages its line takes, or negative for any number.
	allowance int
	download  [][]byte
	round     int64
}

func newMirror() (*mirror.Mirror, *mirror.Pages) {
	spending := []mirror.Spending{{Fields: make([]int64, len(landLayout.Tables[0].Fields))}}
	m := mirror.New(landLayout, nil, spending)
	m.Pages = mirror.NewPages(landLayout, &spending[0])
	return m, m.Pages
}

func (s *server) follow(allowance int) *client {
	c := &client{server: s, allowance: allowance}
	c.mirror, c.pages = newMirror()
	c.Follower = s.source.Follow(c)
	return c
}

// join returns a client that has its download.
func (s *server) join() *client {
	c := s.follow(-1)
	for !c.Settled() {
		s.step()
	}
	return c
}

func (c *client) Ready() bool     { return c.allowance != 0 }
func (c *client) Delivered() bool { return true }

func (c *client) Post(message []byte) {
	c.allowance--
	c.download = append(c.download, message)
	testkit.OK(c.server.t, c.pages.Download(message[1:]))
}

// packet is one round on its way.
type packet struct {
	data   []byte
	pieces []pagefeed.Debt
	bits   int // in its sections
}

func (c *client) write(room int) packet {
	c.round++
	var w delta.Writer
	header := delta.Header{Sequence: c.round, Round: c.round}
	header.Write(&w)
	before := w.Len()
	c.Survey()
	p := packet{pieces: c.Write(&w, room, nil)}
	p.bits = w.Len() - before
	if p.bits > room {
		c.server.t.Fatalf("%d bits are written into a room of %d", p.bits, room)
	}
	w.Small(0)
	p.data = w.Append(nil)
	return p
}

// deliver acknowledges a packet, unless a newer one has overtaken it.
func (c *client) deliver(p packet) {
	stored, err := c.mirror.Read(p.data, false)
	testkit.OK(c.server.t, err)
	if stored == nil {
		c.Lose(p.pieces)
	} else {
		c.Arrive(p.pieces)
	}
}

// serve has a round on a good link, and returns its bits.
func (c *client) serve(room int) int {
	p := c.write(room)
	c.deliver(p)
	return p.bits
}

// settle serves rounds until nothing is owed, checks the contents, and returns the bytes that it took.
func (c *client) settle() (size int) {
	c.server.t.Helper()
	for range 100_000 {
		c.server.step()
		bits := c.serve(usualRoom)
		size += bits / 8
		if bits == 0 && c.Settled() {
			testkit.OK(c.server.t, c.compare())
			return size
		}
	}
	c.server.t.Fatal("the client never settles")
	return size
}

// contents returns what the client has, as a state.
func (c *client) contents() *land {
	got := new(land)
	for i, p := range landLayout.Paged {
		p.In(plan.AddressOf(got)).CopyFrom(&c.pages.Fields[i].Contents)
	}
	return got
}

func (c *client) cell(i int) uint32 { return *plan.Element[uint32](&c.pages.Fields[1].Contents, i) }

// compare reads both sides through the kernel, and so shares no mistake with the layout.
func (c *client) compare() error {
	got, want := c.contents(), c.server.state
	equal := []bool{
		same(&got.Tiles, &want.Tiles, func(t *tile) { t.Ore = 0 }),
		same(&got.Layers[0].Cells, &want.Layers[0].Cells, func(*uint32) {}),
		same(&got.Layers[1].Cells, &want.Layers[1].Cells, func(*uint32) {}),
		same(&got.Plots, &want.Plots, func(p *plot) { p.Buried = [2]uint16{} }),
	}
	if i := slices.Index(equal, false); i >= 0 {
		return fmt.Errorf("the client has another %s", landLayout.Paged[i].Name)
	}
	return nil
}

func same[T comparable](got, want *kernel.Paged[T], hide func(*T)) bool {
	if got.Len() != want.Len() {
		return false
	}
	var public T
	for i := range want.Len() {
		public = want.At(i)
		hide(&public)
		if got.At(i) != public {
			return false
		}
	}
	return true
}

// fill gives every cell of the first layer a value of its own.
func (s *server) fill(length int, salt uint32) {
	s.cells.Resize(length)
	for i := range length {
		*s.cells.Edit(i) = (uint32(i) + salt) * 2654435761
	}
}
