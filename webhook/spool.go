package webhook

import (
	"io"
	"sync"
)

const chunkSize = 16 << 10

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// spool holds a body that anyone may have sent. Unlike a buffer that doubles,
// it takes only the body's size in memory, and leaves no garbage.
type spool struct {
	chunks []*chunk
	size   int
}

func (s *spool) fill(r io.Reader) error {
	for {
		if s.size == len(s.chunks)*chunkSize {
			s.chunks = append(s.chunks, chunks.Get().(*chunk))
		}
		n, err := r.Read(s.chunks[len(s.chunks)-1][s.size%chunkSize:])
		if s.size += n; err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// copyTo is for writers that cannot fail.
func (s *spool) copyTo(w io.Writer) {
	for i, c := range s.chunks {
		_, _ = w.Write(c[:min(chunkSize, s.size-i*chunkSize)])
	}
}

func (s *spool) free() {
	for _, c := range s.chunks {
		chunks.Put(c)
	}
}
