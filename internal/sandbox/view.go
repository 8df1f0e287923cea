package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

type access int

const (
	absent     access = iota
	readOnly          // the host's own
	writable          // the host's own
	scratch           // an empty folder whose contents are thrown away
	empty             // an empty, read-only folder
	unreadable        // a file that cannot be opened
	proc
	devices
)

type mount struct {
	access access
	source string // when not the mount's own path
}

// A view is the file system that a confined command sees. Its paths are free of symbolic links.
type view struct {
	mounts   map[string]mount
	links    map[string]string
	writable []route
}

func (v *view) add(r route, a access) {
	v.mounts[r.real] = mount{access: a}
	maps.Copy(v.links, r.links)
}

func (v *view) hide(r route) {
	switch {
	case r.real == "/", v.mounts[r.real].access == scratch: // some accounts' homes, and empty already
	case r.isDir:
		v.mounts[r.real] = mount{access: empty}
	default:
		v.mounts[r.real] = mount{access: unreadable}
	}
}

func (v *view) hides(path string) bool {
	return v.mounts[path].access == empty || v.mounts[path].access == unreadable
}

// grant adds paths that the policy asks for.
func (v *view) grant(routes []route, a access) error {
	for _, r := range routes {
		if v.planted(r) {
			continue
		}
		if r.real == "/" || v.hides(r.real) {
			return fmt.Errorf("%s is hidden from agents, so it cannot be opened to them; use a folder inside it", r.given)
		}
		v.add(r, a)
	}
	return nil
}

// offer shows a path read-only if it exists and nothing else has been said about it.
func (v *view) offer(path string) (r route, ok bool) {
	r, err := resolve(path)
	if err != nil || r.real == "/" || v.planted(r) || v.hides(r.real) {
		return route{}, false
	}
	maps.Copy(v.links, r.links)
	if _, decided := v.mounts[r.real]; !decided && !v.accessTo(r.real).showsHost() {
		v.add(r, readOnly)
	}
	return r, true
}

// planted reports whether a route passes through a link that an agent could have written.
func (v *view) planted(r route) bool {
	for link := range r.links {
		if slices.ContainsFunc(v.writable, func(w route) bool { return within(link, w.real) }) {
			return true
		}
	}
	return false
}

// accessTo returns the access of the innermost mount that holds path.
func (v *view) accessTo(path string) access {
	for ; ; path = filepath.Dir(path) {
		if m, ok := v.mounts[path]; ok {
			return m.access
		}
		if path == filepath.Dir(path) {
			return absent
		}
	}
}

func (a access) showsHost() bool { return a == readOnly || a == writable }

// pinParents makes a mount point of each writable folder above something
// protected. Otherwise one command could rename the folder, and the next would
// find the protected path under a name that the policy does not list.
func (v *view) pinParents() {
	for _, path := range slices.Collect(maps.Keys(v.mounts)) {
		if v.mounts[path].access == writable {
			continue
		}
		for dir := filepath.Dir(path); v.accessTo(dir) == writable; dir = filepath.Dir(dir) {
			v.mounts[dir] = mount{access: writable}
		}
	}
}

// move shows a folder, with all that is mounted inside it, at another path.
func (v *view) move(from, to string) {
	for _, path := range slices.Collect(maps.Keys(v.mounts)) {
		if m := v.mounts[path]; within(path, from) {
			delete(v.mounts, path)
			v.mounts[moved(path, from, to)] = mount{access: m.access, source: cmp.Or(m.source, path)}
		}
	}
}

func moved(path, from, to string) string {
	if !within(path, from) {
		return path
	}
	return to + path[len(from):]
}

// arguments renders the view for bubblewrap, outer paths first.
func (v *view) arguments() []string {
	var args []string
	seal := []string{"--remount-ro", "/"}
	for _, path := range slices.Sorted(maps.Keys(v.mounts)) {
		switch m := v.mounts[path]; m.access {
		case readOnly:
			args = append(args, "--ro-bind", cmp.Or(m.source, path), path)
		case writable:
			args = append(args, "--bind", cmp.Or(m.source, path), path)
		case scratch:
			args = append(args, "--tmpfs", path)
		case empty:
			args = append(args, "--tmpfs", path)
			seal = append(seal, "--remount-ro", path) // last: inner mounts need their mount points made
		case unreadable:
			if v.accessTo(filepath.Dir(path)).showsHost() {
				args = append(args, "--ro-bind", os.DevNull, path)
			}
		case proc:
			args = append(args, "--proc", path)
		case devices:
			args = append(args, "--dev", path)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(v.links)) {
		if a := v.accessTo(link); a == absent || a == scratch || a == empty {
			args = append(args, "--symlink", v.links[link], link)
		}
	}
	return append(args, seal...)
}
