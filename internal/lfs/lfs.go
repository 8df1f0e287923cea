// Package lfs knows Git LFS's pointers, and how a repository stores their contents.
package lfs

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
)

// Pointer names an object by its contents.
type Pointer struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

// MaxPointerSize is the most that a pointer's text takes.
const MaxPointerSize = 1024

func (p Pointer) String() string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.OID, p.Size)
}

var (
	pointerText = regexp.MustCompile(`(?m)^oid sha256:([0-9a-f]{64})\nsize (\d{1,18})$`)
	oidText     = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// Pointers finds the pointers in text.
func Pointers(text string) (pointers []Pointer) {
	for _, match := range pointerText.FindAllStringSubmatch(text, -1) {
		size, _ := strconv.ParseInt(match[2], 10, 64)
		pointers = append(pointers, Pointer{match[1], size})
	}
	return pointers
}

// Store is the objects of the repository whose git folder is GitDir, inside Root.
type Store struct {
	Root   *os.Root
	GitDir string
}

// Path is where an object lies inside Root.
func (s Store) Path(oid string) string {
	return path.Join(s.GitDir, "lfs/objects", oid[:2], oid[2:4], oid)
}

// Has reports whether the store holds an object.
func (s Store) Has(oid string) bool {
	info, err := s.Root.Lstat(s.Path(oid))
	return err == nil && info.Mode().IsRegular()
}

// List returns every object.
func (s Store) List() (pointers []Pointer, err error) {
	err = fs.WalkDir(s.Root.FS(), path.Join(s.GitDir, "lfs/objects"), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !oidText.MatchString(entry.Name()) || name != s.Path(entry.Name()) {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			pointers = append(pointers, Pointer{entry.Name(), info.Size()})
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return pointers, err
}

// Open opens an object, and fails with fs.ErrNotExist.
func (s Store) Open(oid string) (*os.File, error) {
	if !s.Has(oid) {
		return nil, fmt.Errorf("LFS object %s: %w", oid, fs.ErrNotExist)
	}
	return s.Root.Open(s.Path(oid))
}

// Copy brings an object from another store, whole and unaltered or not at all.
func (s Store) Copy(from Store, oid string) error {
	if s.Has(oid) {
		return nil
	}
	in, err := from.Open(oid)
	if err != nil {
		return err
	}
	defer in.Close()
	name := s.Path(oid)
	draft := name + "." + rand.Text()
	if err := s.Root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := s.Root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = s.Root.Remove(draft) }()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(out, hash), in)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != oid {
		return fmt.Errorf("LFS object %s is damaged", oid)
	}
	return s.Root.Rename(draft, name)
}
