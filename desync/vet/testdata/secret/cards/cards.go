package cards

import "github.com/isotick/isotick/kernel"

type Pile struct {
	Top   int8
	Under [4]int8 `isotick:"secret"`
}

func (p *Pile) Peek() int8 { return p.Under[0] }
func (p *Pile) Bury()      { p.Under[0] = p.Top }
func (p *Pile) Reset()     { *p = Pile{} }

func (p *Pile) Log() int8 {
	return p.Under[1] //isotick:ignore the result is only logged
}

func New[S any](step, decide func(*S, *kernel.Frame[int])) kernel.Game[S, int] {
	return kernel.Game[S, int]{Step: step, Decide: decide}
}
