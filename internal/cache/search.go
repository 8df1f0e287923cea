package cache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const searchChunk = 256 << 10

// Search lists what holds one of these texts, in its contents, its name or its link's target, under some paths of dir.
func Search(ctx context.Context, dir string, paths, texts []string) (found []string, err error) {
	if len(texts) == 0 {
		return nil, nil
	}
	s := searcher{}
	for _, text := range texts {
		s.texts, s.overlap = append(s.texts, []byte(text)), max(s.overlap, len(text))
	}
	s.buffer = make([]byte, s.overlap+searchChunk)
	for _, top := range paths {
		err := filepath.WalkDir(filepath.Join(dir, top), func(full string, entry fs.DirEntry, err error) error {
			if err := errors.Join(err, context.Cause(ctx)); err != nil || full == dir {
				return err
			}
			holds, err := s.entry(full, entry)
			if holds {
				found = append(found, full[len(dir)+1:])
			}
			if holds && entry.IsDir() {
				return fs.SkipDir
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

type searcher struct {
	texts   [][]byte
	overlap int // between chunks, so that no text is cut in two
	buffer  []byte
}

func (s searcher) holds(data []byte) bool {
	return slices.ContainsFunc(s.texts, func(text []byte) bool { return bytes.Contains(data, text) })
}

func (s searcher) entry(full string, entry fs.DirEntry) (bool, error) {
	switch {
	case s.holds([]byte(entry.Name())):
		return true, nil
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(full)
		return s.holds([]byte(target)), err
	case entry.Type().IsRegular():
		return s.file(full)
	}
	return false, nil
}

func (s searcher) file(full string) (bool, error) {
	f, err := os.Open(full)
	if err != nil {
		return false, err
	}
	defer f.Close()
	for kept := 0; ; {
		n, err := f.Read(s.buffer[kept:])
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		end := kept + n
		if err != nil || s.holds(s.buffer[:end]) {
			return err == nil, err
		}
		kept = copy(s.buffer, s.buffer[max(0, end-s.overlap):end])
	}
}
