package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links one path may pass through, as in Linux.
const maxLinks = 40

// A route is where a path leads, with the symbolic links on the way. The
// sandbox needs those to make the path work inside, and to distrust an agent's.
type route struct {
	given, real string
	isDir       bool
	links       map[string]string // place to target
}

func resolve(path string) (route, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return route{}, err
	}
	r := route{given: absolute, real: "/", links: make(map[string]string)}
	for rest, followed := absolute, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(r.real, name)
		info, err := os.Lstat(next)
		if err != nil {
			return route{}, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			r.real, r.isDir = next, info.IsDir()
			continue
		}
		if followed++; followed > maxLinks {
			return route{}, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		target, err := os.Readlink(next)
		if err != nil {
			return route{}, err
		}
		r.links[next], rest = target, target+"/"+rest
		if filepath.IsAbs(target) {
			r.real = "/"
		}
	}
	return r, nil
}

func resolveExisting(paths []string) ([]route, error) {
	var routes []route
	for _, path := range paths {
		if path == "" {
			continue // an unset setting, not the current folder
		}
		r, err := resolve(path)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		routes = append(routes, r)
	}
	return routes, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// within reports whether a clean, absolute path is dir or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
