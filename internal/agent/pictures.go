package agent

import (
	"path"
	"path/filepath"
	"strings"
)

const picturesFolder = ownFolder + "/pictures"

// Picture is an image that every provider takes.
type Picture struct {
	Name string // a plain file name, whose ending fits Type
	Type string // such as image/png
	Data []byte
}

// KeepPicture puts a picture in the session's private folder, and returns its path as the agent sees it.
func (s Session) KeepPicture(p Picture) (string, error) {
	name := path.Join(picturesFolder, p.Name)
	return filepath.Join(s.Home, name), s.withHostPaths().writePrivate(name, p.Data)
}

// keepPictures is for a program that takes pictures as files.
func (t *turn) keepPictures() (paths []string, err error) {
	paths = make([]string, len(t.req.Pictures))
	for i, picture := range t.req.Pictures {
		if paths[i], err = t.w.KeepPicture(picture); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// pointToPictures is for a program that takes only text. The prompt tells it which files to open.
func (t *turn) pointToPictures() error {
	paths, err := t.keepPictures()
	if len(paths) > 0 {
		t.req.Prompt += "\nThe pictures are in these files:\n" + strings.Join(paths, "\n") + "\n"
	}
	return err
}
