// Package access holds a client to the files, programs and pages that its grant
// reaches. It does the looking on disk that package policy, which is pure, leaves out.
package access

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"stepgate/adapter/internal/confine"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

// Grant is a client's rights at one moment. Its Permit methods return nil, or a refusal that says what to do instead.
type Grant struct{ policy.Grant }

// MayRunCode reports whether the client could do anything anyway, so that nothing need be kept from it.
func (g Grant) MayRunCode() bool { return g.Permit("", protocol.RunCode) == nil }

// Root returns the client's workspace, which is empty for a client that is not confined.
func (g Grant) Root() confine.Root { return confine.Root(g.Workspace.Root) }

// WorkingDir makes a request's cwd absolute, and checks it.
func (g Grant) WorkingDir(cwd string) (string, error) {
	if root := g.Workspace.Root; root != "" {
		cwd = Absolute(root, cwd)
		if err := g.PermitPath(cwd); err != nil {
			return "", err
		}
	} else if g.Project != nil && !filepath.IsAbs(cwd) {
		project := g.Project()
		if project == "" {
			return "", errNoProject("give cwd as the project's absolute path")
		}
		cwd = Absolute(project, cwd)
	}
	dir, err := filepath.Abs(cwd)
	if err != nil {
		return "", protocol.Errorf(protocol.CodeNotFound, "stepgate's own working folder is gone (%v); give an absolute cwd", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", protocol.Errorf(protocol.CodeNotFound, "cwd %s is not a folder; give one that exists", dir)
	}
	return dir, nil
}

// Absolute returns a path, of which a relative one starts at dir.
func Absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// LocalPath reads a client's path, which may be a file: URI whatever its pathFormat.
func LocalPath(text string) string { return localPathOn(runtime.GOOS, text) }

func localPathOn(system, text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "file" {
		return text
	}
	if system == "windows" {
		path := strings.TrimPrefix(parsed.Path, "/")
		if parsed.Host != "" && parsed.Host != "localhost" {
			path = "//" + parsed.Host + parsed.Path
		}
		// file://C:/a is wrong, and common.
		if len(parsed.Host) == len("C:") && parsed.Host[1] == ':' {
			path = parsed.Host + parsed.Path
		}
		return strings.ReplaceAll(path, "/", `\`)
	}
	return parsed.Path
}
