package sourcemaps

import (
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// Names in maps are half URL and half path: "%", "#" and "?" may be syntax or
// part of a file's name. net/url rejects or mangles the latter, so it is not used.

// Resolve resolves ref against the URL or path of the map or script that names
// it. The result is an absolute path for file: URLs and paths, else a URL.
//
// A relative ref is joined as it is written, since only the disk can tell
// whether its "%20" is an escape: [Finder.Find] tries both.
func Resolve(base, ref string) string {
	switch scheme := schemeOf(ref); {
	case scheme == "file":
		return localPath(filePath(ref))
	case scheme != "" || ref == "" || strings.HasPrefix(ref, "data:") || strings.HasPrefix(ref, "node:"):
		return ref
	case hasDrive(ref) || strings.HasPrefix(ref, `\\`):
		return localPath(ref)
	}
	ref = slashed(ref)
	switch schemeOf(base) {
	case "":
		if strings.HasPrefix(base, "data:") {
			return ref
		}
	case "file":
		base = filePath(base)
	default:
		return resolveURL(base, ref)
	}
	if strings.HasPrefix(ref, "/") {
		return localPath(ref)
	}
	base = slashed(base)
	return localPath(base[:strings.LastIndexByte(base, '/')+1] + ref)
}

func resolveURL(base, ref string) string {
	scheme := schemeOf(base)
	if strings.HasPrefix(ref, "//") {
		return scheme + ":" + ref
	}
	origin, basePath := splitOrigin(base)
	if isWeb(scheme) {
		basePath = basePath[:indexOrEnd(basePath, "?#")]
	}
	basePath = withoutQuery(basePath)
	file := withoutQuery(ref)
	query := ref[len(file):]
	if isWeb(scheme) {
		file = strings.ReplaceAll(file, "#", "%23")
	}
	if !strings.HasPrefix(file, "/") {
		file = basePath[:strings.LastIndexByte(basePath, '/')+1] + file
	}
	return origin + path.Clean("/"+file) + query
}

// splitOrigin cuts a URL before the slash that starts its path.
func splitOrigin(url string) (origin, rest string) {
	host := strings.Index(url, "://") + len("://")
	end := host + indexOrEnd(url[host:], "/?#")
	return url[:end], url[end:]
}

func indexOrEnd(text, chars string) int {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return i
	}
	return len(text)
}

// schemeOf returns the lower-case scheme of "scheme://..." or "file:/...", or "".
func schemeOf(name string) string {
	for i := range len(name) {
		switch c := name[i]; {
		case isLetter(c), i > 0 && (isDigit(c) || c == '-' || c == '+' || c == '.'):
		case c == ':' && i > 1:
			scheme := strings.ToLower(name[:i])
			if strings.HasPrefix(name[i:], "://") || scheme == "file" && strings.HasPrefix(name[i:], ":/") {
				return scheme
			}
			return ""
		default:
			return ""
		}
	}
	return ""
}

func isWeb(scheme string) bool { return scheme == "http" || scheme == "https" }
func isLetter(c byte) bool     { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool      { return '0' <= c && c <= '9' }
func slashed(p string) string  { return strings.ReplaceAll(p, `\`, "/") }

func hasDrive(p string) bool {
	return len(p) > 2 && isLetter(p[0]) && p[1] == ':' && (p[2] == '/' || p[2] == '\\')
}

// filePath returns the path in a file: URL, with forward slashes.
func filePath(url string) string {
	p := unescape(withoutQuery(slashed(url[len("file:"):])))
	if rest, ok := strings.CutPrefix(p, "//"); ok {
		if rest = strings.TrimPrefix(rest, "localhost"); strings.HasPrefix(rest, "/") || hasDrive(rest) {
			p = rest
		}
	}
	if hasDrive(p[min(1, len(p)):]) {
		return p[1:]
	}
	return p
}

// localPath cleans a path of any system, and spells it as this one does.
func localPath(p string) string {
	p = slashed(p)
	switch {
	case hasDrive(p):
		p = strings.ToUpper(p[:2]) + path.Clean(p[2:])
	case strings.HasPrefix(p, "//") && filepath.Separator != '/':
		p = "/" + path.Clean(p)
	default:
		p = path.Clean(p)
	}
	return filepath.FromSlash(withoutVirtualFolder(p))
}

// withoutQuery cuts at the first "?" or "#" that follows a file extension.
// Anywhere else they are taken as part of a name.
func withoutQuery(name string) string {
	for at := 0; ; at++ {
		if at += indexOrEnd(name[at:], "?#"); at == len(name) {
			return name
		}
		start := at
		for start > 0 && (isLetter(name[start-1]) || isDigit(name[start-1])) {
			start--
		}
		extension := start > 0 && name[start-1] == '.' && isLetter(name[start])
		if extension && (name[at] == '?' || !strings.ContainsAny(name[at:], "./")) {
			return name[:at]
		}
	}
}

// unescape decodes percent escapes, and leaves any other "%" as it is.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if c, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				decoded = append(decoded, byte(c))
				i += 2
				continue
			}
		}
		decoded = append(decoded, text[i])
	}
	return string(decoded)
}
