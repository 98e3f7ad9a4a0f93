package mirror

import (
	"errors"
	"math"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/wire"
)

// filling is how far the present link has filled the pages.
type filling struct {
	begun, complete bool
	// These are in bytes before compression.
	received, size int64

	zstd  *zstd.Decoder
	plain []byte // scratch
}

var (
	errOutOfTurn = errors.New("a message of the download is out of turn")
	errChunk     = errors.New("a chunk of the download does not unpack")
)

// Complete reports whether the present link has brought its download, or there is nothing to bring.
func (p *Pages) Complete() bool { return p.download.complete || len(p.Fields) == 0 }

// Progress returns how many bytes of an unfinished download have come, and its size, both as they are before compression.
func (p *Pages) Progress() (received, size int) {
	d := &p.download
	if d.complete {
		return 0, 0
	}
	return int(min(d.received, d.size, math.MaxInt32)), int(min(d.size, math.MaxInt32))
}

// Reset empties the pages for the download of another link.
func (p *Pages) Reset() {
	p.download = filling{}
	for i := range p.Fields {
		p.Fields[i].Contents.Clear()
		p.Fields[i].Changed = false
	}
}

// Download applies one message of the download, without its first byte. After an error the link is of no use.
func (p *Pages) Download(message []byte) error {
	d, r := &p.download, wire.NewReader(message)
	kind := r.Byte()
	if p.Complete() || d.begun == (kind == delta.DownloadLengths) {
		return errOutOfTurn
	}
	switch kind {
	case delta.DownloadLengths:
		d.begun = true
		return p.readLengths(&r)
	case delta.DownloadChunk:
		return p.readChunk(&r)
	case delta.DownloadChanges:
		return p.readChanges(r.Rest())
	case delta.DownloadEnd:
		*d = filling{begun: true, complete: true}
		return nil
	default:
		return errOutOfTurn
	}
}

func (p *Pages) readLengths(r *wire.Reader) error {
	for i := range p.Fields {
		f := &p.Fields[i]
		f.Contents.ResizeSparse(f.Element, r.Count(f.MaxLength))
		f.Changed = true
		p.download.size += delta.DownloadSize(f.Paged, f.Contents.Len())
		if err := p.checkLengths(); err != nil {
			return err
		}
	}
	return r.Finish()
}

func (p *Pages) readChunk(r *wire.Reader) error {
	f := &p.Fields[r.Count(len(p.Fields)-1)]
	first := r.Count(f.Units(f.MaxLength))
	plain, err := p.download.unpack(r.Rest())
	if err != nil || r.Err() != nil {
		return errChunk
	}
	width := f.UnitBytes()
	end := min(first+len(plain)/width, f.Units(f.Contents.Len()))
	var values [delta.MaxRun]uint64
	for at := first; at < end; at += len(values) {
		run := values[:min(end-at, len(values))]
		delta.ReadUnits(plain[(at-first)*width:], run, width)
		f.Write(&f.Contents, at, run)
		p.download.received += int64(len(run) * width)
	}
	f.Contents.Seal()
	return nil
}

func (d *filling) unpack(frame []byte) ([]byte, error) {
	if d.zstd == nil {
		// The options are constants, so they cannot be refused.
		d.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(delta.ChunkBytes))
	}
	var err error
	d.plain, err = d.zstd.DecodeAll(frame, d.plain[:0])
	return d.plain, err
}

func (p *Pages) readChanges(data []byte) error {
	if len(data) > delta.ChangesBytes {
		return delta.ErrMalformed
	}
	r, tables := delta.NewReader(data), len(p.layout.Tables)
	for r.Err() == nil {
		index := r.Count(tables + len(p.Fields))
		if index == 0 {
			break
		}
		if index <= tables {
			r.Fail(delta.ErrMalformed)
			break
		}
		p.parseSection(&r, index-tables-1)
	}
	p.finish(&r)
	return r.Err()
}
