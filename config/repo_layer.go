package config

import (
	"slices"

	"github.com/reprise-bot/reprise/internal/keyed"
)

// RepoLayer is one source of a [RepoFile]'s values: a file, or an entry under boards.
type RepoLayer struct {
	File RepoFile
	Keys []string // those that it gives, be it as false or empty: "verify", "processes.careful"
}

// ParseRepoLayer is [ParseRepoFile] for a file that errors call name.
func ParseRepoLayer(name string, data []byte) (RepoLayer, error) {
	r := reader{from: origins{}}
	values, err := r.readYAML(name, data, schemaOf[RepoFile]())
	if err != nil {
		return RepoLayer{}, err
	}
	return repoLayerOf(values, "", r.from)
}

// repoLayerOf decodes checked values, whose keys start with prefix.
func repoLayerOf(values tree, prefix string, from origins) (layer RepoLayer, err error) {
	if err := merge(&layer.File, values); err != nil {
		return RepoLayer{}, err
	}
	if err := layer.File.Processes.check(prefix, from); err != nil {
		return RepoLayer{}, err
	}
	for _, value := range keyed.Values(layer.File) {
		if from[prefix+value.Key] != "" {
			layer.Keys = append(layer.Keys, value.Key)
		}
	}
	return layer, nil
}

// Add lays top over l, which must share no map with another layer. A list and a process are replaced whole.
func (l *RepoLayer) Add(top RepoLayer) {
	keyed.Overlay(&l.File, top.File, func(v keyed.Value) bool { return slices.Contains(top.Keys, v.Key) })
	l.Keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Keys, top.Keys))))
}
