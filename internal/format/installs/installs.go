// Package installs reads what Spack, EasyBuild and dpkg write about the software that they have installed.
package installs

import (
	"bufio"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/digest"
	"github.com/archscan/archscan/internal/text/lazy"
)

// Package is one installed package.
type Package struct {
	Name, Version, Build string
	// Depends names what it needs at run time.
	Depends []string
}

var errNoName = errors.New("it names no package")

var easyconfigSetting = lazy.Regexp(`^(name|version) = ['"]([^'"]+)['"]`)

// ReadEasyBuild reads the easyconfig in easybuild/reprod, which EasyBuild writes with plain values.
// file is its name, which ends with the toolchain and the suffix.
func ReadEasyBuild(file string, r io.Reader) (pkg Package, _ error) {
	settings := map[string]string{}
	err := eachLine(r, func(line string) {
		if match := easyconfigSetting().FindStringSubmatch(line); match != nil {
			settings[match[1]] = match[2]
		}
	})
	pkg.Name, pkg.Version = settings["name"], settings["version"]
	if build, found := strings.CutPrefix(strings.TrimSuffix(file, ".eb"), pkg.Name+"-"+pkg.Version+"-"); found {
		pkg.Build = build
	}
	if err == nil && pkg.Name == "" {
		err = errNoName
	}
	return pkg, err
}

// maxDebianPackages is several times as many as Debian has.
const maxDebianPackages = 250_000

// ReadDpkgStatus reads var/lib/dpkg/status. A package's Build is its architecture.
func ReadDpkgStatus(r io.Reader) (packages []Package, _ error) {
	isTooLong := false
	err := eachLine(r, func(line string) {
		key, value, _ := strings.Cut(line, ": ")
		if key == "Package" {
			if isTooLong = len(packages) == maxDebianPackages; !isTooLong {
				packages = append(packages, Package{Name: value})
			}
		}
		if len(packages) == 0 {
			return
		}
		switch pkg := &packages[len(packages)-1]; key {
		case "Version":
			pkg.Version = value
		case "Architecture":
			pkg.Build = value
		case "Depends":
			pkg.Depends = dependedName().FindAllString(versionCondition().ReplaceAllString(value, ""), -1)
		}
	})
	if isTooLong {
		return nil, errors.New("more than the limit of 250,000 packages")
	}
	return packages, err
}

var (
	versionCondition = lazy.Regexp(`\([^)]*\)|:\w+`)
	dependedName     = lazy.Regexp(`[^\s,|]+`)
)

// ReadDpkgList returns the absolute paths in var/lib/dpkg/info/NAME.list that keep accepts.
func ReadDpkgList(r io.Reader, keep func(path string) bool) (paths []string, _ error) {
	err := eachLine(r, func(line string) {
		if strings.HasPrefix(line, "/") && keep(line) {
			paths = append(paths, line)
		}
	})
	return paths, err
}

// ReadDpkgSums returns the hashes in var/lib/dpkg/info/NAME.md5sums of the files whose absolute paths keep accepts.
func ReadDpkgSums(r io.Reader, keep func(path string) bool) (sums digest.Set, _ error) {
	err := eachLine(r, func(line string) {
		text, name, _ := strings.Cut(line, "  ")
		if sum, err := hex.DecodeString(text); err == nil && keep("/"+name) {
			sums.Add(sum)
		}
	})
	return sums, err
}

func eachLine(r io.Reader, visit func(line string)) error {
	const longestLine = 1 << 20
	lines := bufio.NewScanner(archive.LimitMetadata(r))
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		visit(lines.Text())
	}
	return lines.Err()
}
