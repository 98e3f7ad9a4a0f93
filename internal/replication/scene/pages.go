package scene

import (
	"math"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/replication/mirror"
	"github.com/isotick/isotick/internal/schema/plan"
)

// mostPagedFrames is how many versions of a Paged may wait for the drawing clock. Past that the newest is replaced.
const mostPagedFrames = 8

// paged is one Paged of the scene. The states and the waiting versions all share their pages, so a copy costs what differs.
type paged struct {
	newest      *mirror.PagedField
	base, drawn *plan.Pages
	// frames holds the versions that the drawing clock has yet to reach, so that a map changes along with the entities on it.
	frames deque.Deque[pagedFrame]
	spare  []*plan.Pages
}

type pagedFrame struct {
	tick     int64
	contents *plan.Pages
}

func (s *Scene) addPages() {
	s.pages = mirror.NewPages(s.game.Layout, &s.Stats.Spending[0])
	for i, p := range s.game.Layout.Paged {
		s.paged = append(s.paged, paged{newest: &s.pages.Fields[i], base: p.In(s.game.States.Base), drawn: p.In(s.game.States.Drawn)})
	}
}

// Download applies one message of the download of the Paged fields. The states change only when all of it has come.
func (s *Scene) Download(message []byte) error {
	s.Stats.Bytes += int64(len(message))
	if err := s.pages.Download(message); err != nil {
		return err
	}
	if s.pages.Complete() {
		s.downloaded, s.prediction.stale = true, true
		s.takePages(0)
		s.drawPages(math.Inf(1))
	}
	return nil
}

// Unlink ends a link. The states keep their Paged fields until another link has brought all of its own.
func (s *Scene) Unlink() {
	s.drawPages(math.Inf(1))
	s.pages.Reset()
}

// Downloading reports whether the present link has yet to bring the Paged fields.
func (s *Scene) Downloading() bool { return !s.pages.Complete() }

// Downloaded reports whether some link has brought the Paged fields.
func (s *Scene) Downloaded() bool { return s.downloaded }

// DownloadProgress is [mirror.Pages.Progress].
func (s *Scene) DownloadProgress() (received, size int) { return s.pages.Progress() }

// takePages gives what has changed to the prediction at once, and to the drawing on a tick.
func (s *Scene) takePages(tick int64) {
	if s.Downloading() {
		return
	}
	for i := range s.paged {
		if p := &s.paged[i]; p.newest.Changed {
			p.newest.Changed, s.pagesTick = false, tick
			p.base.CopyFrom(&p.newest.Contents)
			p.frameFor(tick).CopyFrom(&p.newest.Contents)
		}
	}
}

func (p *paged) frameFor(tick int64) *plan.Pages {
	if count := p.frames.Len(); count == mostPagedFrames || count > 0 && p.frames.Back().tick >= tick {
		return p.frames.Back().contents
	}
	if len(p.spare) == 0 {
		p.spare = append(p.spare, new(plan.Pages))
	}
	contents := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	*p.frames.Push() = pagedFrame{tick: tick, contents: contents}
	return contents
}

func (s *Scene) drawPages(now float64) {
	for i := range s.paged {
		s.paged[i].draw(now)
	}
}

func (p *paged) draw(now float64) {
	var reached *plan.Pages
	for p.frames.Len() > 0 && float64(p.frames.At(0).tick) <= now {
		reached = p.frames.PopFront().contents
		p.spare = append(p.spare, reached)
	}
	if reached == nil {
		return
	}
	p.drawn.CopyFrom(reached)
	// A spare that lay unused would otherwise keep the pages of an old version alive.
	for _, spare := range p.spare {
		spare.CopyFrom(reached)
	}
}
