package sourcemaps

import (
	"path"
	"strconv"
	"strings"
)

// withoutVirtualFolder returns the real file behind a path of Yarn's Plug'n'Play, which gives a
// package with peer dependencies a folder that is on no disk: in "BASE/__virtual__/HASH/N/REST",
// REST counts from N folders above BASE. The path is clean, and has forward slashes.
func withoutVirtualFolder(name string) string {
	base, rest, found := strings.Cut(name, "/__virtual__/")
	if !found {
		return name
	}
	parts := strings.SplitN(rest, "/", 3)
	if len(parts) < 3 {
		return name
	}
	up, err := strconv.ParseUint(parts[1], 10, 8)
	if err != nil {
		return name
	}
	return path.Clean(base + "/" + strings.Repeat("../", int(up)) + parts[2])
}
