package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (e *env) versionCommand() *cobra.Command {
	return e.withJSON(&cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  bot version --json",
		Args:    takes(),
		RunE: func(*cobra.Command, []string) error {
			build := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return e.print(build, func(s *sheet) { s.row("bot " + build.Version + " " + build.Go + " " + build.Platform) })
		},
	})
}
