package agent

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Limits on a saved session.
const (
	// MaxArchiveBytes bounds the compressed archive.
	MaxArchiveBytes  = 64 << 20
	maxUnpackedBytes = 512 << 20
	maxArchiveFiles  = 10_000
)

// LargeArchiveBytes is the size past which a saved session holds [MaxArchiveBytes] of the heap.
const LargeArchiveBytes = 4 << 20

// ErrTooLarge means that a session is past the limits on what can be saved.
var ErrTooLarge = fmt.Errorf("the session is past the limit of %d MiB compressed, %d MiB unpacked or %d files",
	MaxArchiveBytes>>20, maxUnpackedBytes>>20, maxArchiveFiles)

// quota counts an archive's contents against the limits.
type quota struct{ files, bytes int64 }

func (q *quota) take(size int64) error {
	if q.files++; q.files > maxArchiveFiles || size > maxUnpackedBytes-q.bytes {
		return ErrTooLarge
	}
	q.bytes += size
	return nil
}

// cappedBuffer refuses to grow past MaxArchiveBytes.
type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > MaxArchiveBytes {
		return 0, ErrTooLarge
	}
	// Growing step by step would leave several times the size behind. Pages that are never written take no memory.
	if size := len(b.data) + len(p); size > cap(b.data) && size > LargeArchiveBytes {
		b.data = append(make([]byte, 0, MaxArchiveBytes), b.data...)
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// packer writes a gzipped tar of regular files. The gzip header's comment is a
// label that says whose session it is.
type packer struct {
	out cappedBuffer
	zip *gzip.Writer
	tar *tar.Writer
	quota
}

func newPacker(label string) *packer {
	p := &packer{}
	p.zip = gzip.NewWriter(&p.out)
	p.zip.Comment = label
	p.tar = tar.NewWriter(p.zip)
	return p
}

// add stores the regular file at path under name.
func (p *packer) add(root *os.Root, path, name string) error {
	file, err := openRegular(root, path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.take(info.Size()); err != nil {
		return err
	}
	if err := p.tar.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm())}); err != nil {
		return err
	}
	_, err = io.CopyN(p.tar, file, info.Size())
	return err
}

func (p *packer) finish() ([]byte, error) {
	if err := cmp.Or(p.tar.Close(), p.zip.Close()); err != nil {
		return nil, err
	}
	return p.out.data, nil
}

// openRegular refuses links, and pipes, which would block the reader for ever.
func openRegular(root *os.Root, path string) (*os.File, error) {
	info, err := root.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return root.Open(path)
}

// archive is a saved session that has been read through once and found whole.
type archive struct {
	open  func() io.Reader
	names []string
}

func openArchive(open func() io.Reader, label string) (archive, error) {
	zip, err := gzip.NewReader(open())
	if err != nil {
		return archive{}, err
	}
	if zip.Comment != label {
		return archive{}, errors.New("it belongs to another session or another kind of agent")
	}
	a := archive{open: open}
	err = a.each(func(name string, _ os.FileMode, _ io.Reader) error {
		a.names = append(a.names, name)
		return nil
	})
	return a, err
}

func inMemory(data []byte) func() io.Reader {
	return func() io.Reader { return bytes.NewReader(data) }
}

func (a archive) each(visit func(name string, mode os.FileMode, content io.Reader) error) error {
	zip, err := gzip.NewReader(io.LimitReader(a.open(), MaxArchiveBytes))
	if err != nil {
		return err
	}
	var used quota
	for files := tar.NewReader(zip); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			// Reading on to the end of the stream checks its checksum.
			_, err = io.Copy(io.Discard, io.LimitReader(zip, 1))
			return err
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || header.Name == "." {
			return fmt.Errorf("it holds %q, which is not a plain file of the session", header.Name)
		}
		if err := used.take(header.Size); err != nil {
			return err
		}
		if err := visit(header.Name, header.FileInfo().Mode()&0o700|0o600, files); err != nil {
			return err
		}
	}
}
