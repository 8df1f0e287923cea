package save

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/reprise-bot/reprise/internal/git"
)

const (
	// maxUnpacked bounds what an image unpacks to, since a file of zeros takes almost no room.
	maxUnpacked = 2 << 30
	// entryOverhead covers an entry's two headers, less its name.
	entryOverhead = 128
	// manifestRoom stays free for the manifest.
	manifestRoom = 2 << 20
)

// archive is a zip archive that turns down, whole, each entry that does not fit.
type archive struct {
	data           bytes.Buffer
	zip            *zip.Writer
	deflate        *flate.Writer
	room, unpacked int64
}

func newArchive() *archive {
	a := &archive{room: MaxSize - manifestRoom}
	a.zip = zip.NewWriter(&a.data)
	a.deflate, _ = flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return a
}

// add fails with git.ErrTooLarge.
func (a *archive) add(name string, mode fs.FileMode, content io.Reader) error {
	var packed bytes.Buffer
	overhead := int64(entryOverhead + 2*len(name))
	a.deflate.Reset(git.Limit(&packed, a.room-overhead))
	sum := crc32.NewIEEE()
	size, err := io.Copy(git.Limit(io.MultiWriter(sum, a.deflate), maxUnpacked-a.unpacked), content)
	if err == nil {
		err = a.deflate.Close()
	}
	if err != nil {
		return err
	}
	header := &zip.FileHeader{
		Name: name, Method: zip.Deflate, CRC32: sum.Sum32(), CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(size),
	}
	header.SetMode(mode)
	w, err := a.zip.CreateRaw(header)
	if err != nil {
		return err
	}
	a.room, a.unpacked = a.room-overhead-int64(packed.Len()), a.unpacked+size
	_, err = packed.WriteTo(w)
	return err
}

// file is a plain file or a link, on its way into an image.
type file struct {
	entry  string
	source string // from the top of the tree
	info   fs.FileInfo
}

func isFileOrLink(mode fs.FileMode) bool { return mode.IsRegular() || mode.Type() == fs.ModeSymlink }

func (a *archive) addFile(top *os.Root, f file) error {
	if f.info.Mode().Type() == fs.ModeSymlink {
		target, err := top.Readlink(f.source)
		if err != nil {
			return err
		}
		return a.add(f.entry, f.info.Mode(), strings.NewReader(target))
	}
	if f.info.Size() > maxUnpacked-a.unpacked {
		return fmt.Errorf("%s is %w", f.source, git.ErrTooLarge)
	}
	content, err := top.Open(f.source)
	if err != nil {
		return err
	}
	defer content.Close()
	return a.add(f.entry, f.info.Mode(), content)
}
