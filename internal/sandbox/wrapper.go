package sandbox

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const commandPlaceholder = "{command}"

var (
	singlePlaceholders = []string{"{dir}", "{home}", "{uid}", "{gid}"}
	listPlaceholders   = []string{"{writable}", "{readonly}", "{hidden}", "{env}"}

	// placeholder also matches a shell's ${name}, so that it can be left alone.
	placeholder = regexp.MustCompile(`\$?\{[A-Za-z_]+\}`)
)

func checkWrapper(wrapper []string) error {
	known := slices.Concat(singlePlaceholders, listPlaceholders)
	for _, arg := range wrapper {
		if arg == commandPlaceholder {
			continue
		}
		for _, name := range placeholder.FindAllString(arg, -1) {
			if name[0] != '$' && !slices.Contains(known, name) {
				return fmt.Errorf("sandbox wrapper argument %q: %s cannot be used here; use %s, or %s as a whole argument",
					arg, name, strings.Join(known, ", "), commandPlaceholder)
			}
		}
		if lists := listsIn(arg); len(lists) > 1 {
			return fmt.Errorf("sandbox wrapper argument %q: %s cannot share an argument", arg, strings.Join(lists, " and "))
		}
	}
	return nil
}

func listsIn(arg string) []string {
	names := placeholder.FindAllString(arg, -1)
	return slices.DeleteFunc(slices.Clone(listPlaceholders), func(list string) bool { return !slices.Contains(names, list) })
}

func wrap(wrapper []string, c Command, p Policy) ([]string, error) {
	lists, err := wrapperLists(c, p)
	if err != nil {
		return nil, err
	}
	values := map[string]string{
		"{dir}": c.Dir, "{home}": p.Home, "{uid}": strconv.Itoa(os.Getuid()), "{gid}": strconv.Itoa(os.Getgid()),
	}
	fill := func(name string) string {
		if value, ok := values[name]; ok {
			return value
		}
		return name
	}
	var argv []string
	for _, arg := range wrapper {
		switch list := listsIn(arg); {
		case arg == commandPlaceholder:
			argv = append(argv, c.Argv...)
		case len(list) == 0:
			argv = append(argv, placeholder.ReplaceAllStringFunc(arg, fill))
		default:
			for _, value := range lists[list[0]] {
				values[list[0]] = value
				argv = append(argv, placeholder.ReplaceAllStringFunc(arg, fill))
			}
		}
	}
	if !slices.Contains(wrapper, commandPlaceholder) {
		argv = append(argv, c.Argv...)
	}
	return argv, nil
}

// wrapperLists offers a wrapper the same paths that bubblewrap would be given.
func wrapperLists(c Command, p Policy) (map[string][]string, error) {
	dir, err := resolve(c.Dir)
	if err != nil {
		return nil, fmt.Errorf("opening the working folder: %w", err)
	}
	v := &view{mounts: make(map[string]mount), links: make(map[string]string)}
	if err := v.apply(dir, p); err != nil {
		return nil, err
	}
	lists := make(map[string][]string)
	keep := func(list string, paths []string, accesses ...access) {
		for _, path := range paths {
			r, err := resolve(path)
			if path != "" && err == nil && !v.planted(r) && slices.Contains(accesses, v.mounts[r.real].access) && !slices.Contains(lists[list], r.given) {
				lists[list] = append(lists[list], r.given)
			}
		}
	}
	keep("{writable}", append([]string{c.Dir, p.Home}, p.Writable...), writable)
	keep("{readonly}", p.ReadOnly, readOnly)
	keep("{hidden}", p.Hidden, empty, unreadable, scratch)
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		lists["{env}"] = append(lists["{env}"], name)
	}
	return lists, nil
}
