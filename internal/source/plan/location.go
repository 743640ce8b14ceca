package plan

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// isLocation reports whether pip would take a requirement for a path or an address, and so might build it.
func isLocation(spec string) bool {
	bare, _, _ := strings.Cut(spec, "[")
	return !strings.Contains(spec, " ") && (strings.HasPrefix(spec, ".") || strings.ContainsAny(spec, `/\`) ||
		strings.HasSuffix(bare, ".whl") || sourceFile().MatchString(bare))
}

// sourceName guesses the name of the package in a source tree or archive, for --ignore.
func sourceName(location, dir string) string {
	if egg := eggName().FindStringSubmatch(location); egg != nil {
		return egg[1]
	}
	if parts := directLine().FindStringSubmatch(location); parts != nil {
		return parts[1]
	}
	location, _, _ = strings.Cut(location, "[")
	if !strings.Contains(location, "://") {
		location, _ = filepath.Abs(locate(dir, location))
	}
	name, _, _ := strings.Cut(FileName(strings.TrimRight(location, "/")), "@")
	return cmp.Or(sourceFile().ReplaceAllString(name, ""), name)
}

// existing resolves a path against the file's folder if it is there, and else against the working folder, as pip does.
func existing(dir, path string) string {
	if _, err := os.Stat(locate(dir, path)); err == nil {
		return locate(dir, path)
	}
	return path
}

// fileURL turns a path into an address that means the same in any folder.
func fileURL(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" || strings.Contains(path, "://") || strings.HasPrefix(path, "$") {
		return path
	}
	return "file:///" + strings.NewReplacer("%", "%25", " ", "%20", ";", "%3B").Replace(strings.TrimPrefix(filepath.ToSlash(absolute), "/"))
}
