// Package realpath gives each file one spelling, so that paths can be compared as text.
// filepath.EvalSymlinks is not enough: it keeps the letter case that it was given on
// macOS, and fails through a junction on Windows, which is how npm and pnpm link packages.
package realpath

import (
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Of returns the path of an existing file or folder without links, spelled as on disk.
// A relative path stays relative, and loses only its symbolic links.
func Of(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return filepath.EvalSymlinks(path)
	}
	return resolve(path)
}

// OrSame is Of, but returns a path that cannot be resolved as it is.
func OrSame(path string) string {
	if resolved, err := Of(path); err == nil {
		return resolved
	}
	return path
}

// Respelled returns macOS's name for an open file, if that is another spelling of
// path. For a file with several hard links, as pnpm makes, it can be any of them.
func Respelled(path, reported string) string {
	if strings.EqualFold(norm.NFC.String(path), norm.NFC.String(reported)) {
		return reported
	}
	return path
}

// OnDrive turns Windows' final name for a file into the one that Node uses. The file was reached
// through drive, whose own final name is driveFinal: Node does not look behind a mapped or substituted drive.
func OnDrive(final, drive, driveFinal string) string {
	if root := strings.TrimSuffix(driveFinal, `\`); len(drive) == len("C:") && root != "" {
		if rest, ok := strings.CutPrefix(final, root); ok && (rest == "" || rest[0] == '\\') {
			return strings.ToUpper(drive) + `\` + strings.TrimPrefix(rest, `\`)
		}
	}
	if share, ok := strings.CutPrefix(final, `\\?\UNC\`); ok {
		return `\\` + share
	}
	return strings.TrimPrefix(final, `\\?\`)
}
