package capture

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// Build names a program and its platform.
type Build struct {
	Go       string // "go1.26.8"
	Platform string // "linux/amd64 GOAMD64=v1"
	Program  string // its main package, version and commit, as far as the toolchain recorded them
}

// ThisBuild describes the running program.
func ThisBuild() Build {
	b := Build{Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	b.Program = strings.TrimSpace(info.Path + " " + info.Main.Version)
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			b.Program += " " + s.Value
		case s.Key == "vcs.modified" && s.Value == "true":
			b.Program += " (modified)"
		case s.Key == "GO"+strings.ToUpper(runtime.GOARCH):
			b.Platform += " " + s.Key + "=" + s.Value
		}
	}
	return b
}
