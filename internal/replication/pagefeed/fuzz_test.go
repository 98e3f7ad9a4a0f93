package pagefeed_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

// FuzzForgedMessages puts any bytes in the place of one message of an honest download, or of one packet after it.
func FuzzForgedMessages(f *testing.F) {
	r, s := rand.New(rand.NewPCG(5, 5)), newServer(f)
	s.state.Tiles.Resize(300)
	s.state.Plots.Resize(20)
	s.fill(300, 0)
	c := s.follow(0)
	var honest [][]byte
	for !c.pages.Complete() {
		*s.cells.Edit(0)++
		c.allowance = 1
		s.step()
		honest = append(honest, c.download[len(honest)][1:])
	}
	messages := len(honest)
	for range 8 {
		stir(r, s.state)
		s.step()
		honest = append(honest, c.write(usualRoom).data)
	}
	for i, data := range honest {
		for range 12 {
			damaged := bytes.Clone(data)
			damaged[r.IntN(min(len(data), 16))] ^= 1 << r.IntN(8)
			f.Add(uint8(i), damaged)
		}
		f.Add(uint8(i), data[:len(data)/2])
		f.Add(uint8(i+1), data)
	}
	f.Fuzz(func(t *testing.T, place uint8, forged []byte) {
		m, pages := newMirror()
		allocated := testkit.Allocated(func() {
			for i, data := range honest {
				if i == int(place)%len(honest) {
					data = forged
				}
				if i < messages {
					_ = pages.Download(data) // A message may be refused.
				} else {
					_, _ = m.Read(data, false)
				}
			}
		})
		if allocated > 8<<20+uint64(len(forged))<<12 {
			t.Errorf("%d bytes make the client allocate %d", len(forged), allocated)
		}
	})
}

func lengthsMessage(lengths ...int) []byte {
	message := []byte{delta.DownloadLengths}
	for _, length := range lengths {
		message = binary.AppendUvarint(message, uint64(length))
	}
	return message
}

func TestTheGreatestLengthsCostAClientLittleMemory(t *testing.T) {
	_, pages := newMirror()
	most := landLayout.Paged[1].MaxLength
	allocated := testkit.Allocated(func() { testkit.OK(t, pages.Download(lengthsMessage(0, most, most, 0))) })
	if allocated > 2<<20 || pages.Fields[2].Contents.Len() != most {
		t.Errorf("the client has %d elements in %d bytes", pages.Fields[2].Contents.Len(), allocated)
	}
}

func TestLengthsThatNoStateHasAreRefused(t *testing.T) {
	l := testkit.Must(layout.Of[struct{ Layers [5]kernel.Paged[uint64] }]())
	most := l.Paged[0].MaxLength
	for _, lengths := range [][]int{{most + 1, 0, 0, 0, 0}, {most, most, most, most, most}} {
		if mirror.NewPages(l, nil).Download(lengthsMessage(lengths...)) == nil {
			t.Errorf("the lengths %v are taken", lengths)
		}
	}
}

func TestAChunkThatUnpacksToTooMuchIsRefused(t *testing.T) {
	_, pages := newMirror()
	testkit.OK(t, pages.Download(lengthsMessage(1<<20, 0, 0, 0)))
	bomb := testkit.Must(zstd.NewWriter(nil)).EncodeAll(make([]byte, 2*delta.ChunkBytes), []byte{delta.DownloadChunk, 0, 0})
	testkit.WantError(t, pages.Download(bomb), "does not unpack")
}

func TestAPacketThatIsCutShortChangesNothing(t *testing.T) {
	s := newServer(t)
	s.fill(100, 0)
	c := s.join()
	before := c.cell(0)
	s.fill(100, 1)
	s.step()
	data := c.write(usualRoom).data
	if _, err := c.mirror.Read(data[:len(data)-8], false); err == nil || c.cell(0) != before {
		t.Errorf("the error is %v, and the first cell has gone from %d to %d", err, before, c.cell(0))
	}
}
