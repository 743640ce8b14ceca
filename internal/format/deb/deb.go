// Package deb reads Debian packages. One is an ar archive of debian-binary, a control tarball and a data tarball: see deb(5).
package deb

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/elf"
)

// Package is what a control file says.
type Package struct {
	Name, Version string
	// HasChecksum means that the files lie under a compressor that checks them.
	HasChecksum bool
}

// Each tarball has limits of its own, so many would multiply them. dpkg takes only one of each too.
const errRepeated = archive.Unsupported("a Debian package may have only one such member")

// Is reports whether a file starts like a Debian package.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte("!<arch>\ndebian-binary")) }

// Walk visits the files that a package installs, in one pass. Each tarball has the limits of package archive.
func Walk(ctx context.Context, r io.Reader, o archive.Options, visit archive.Visit) (pkg Package, err error) {
	o.Strict = true
	var hasControl, hasData, hasChecksum bool
	visitControl := func(m archive.Member, body io.Reader) (err error) {
		if m.Name == "control" {
			pkg, err = readControl(body)
		}
		return err
	}
	err = elf.WalkArchive(r, func(name string, body io.Reader) (err error) {
		switch isControl, isData := strings.HasPrefix(name, "control.tar"), strings.HasPrefix(name, "data.tar"); {
		case isControl && hasControl, isData && hasData:
			err = errRepeated
		case isControl:
			hasControl, err = true, archive.Walk(ctx, body, o, visitControl)
		case isData:
			hasChecksum = slices.Contains([]string{".gz", ".xz", ".zst", ".bz2"}, path.Ext(name))
			hasData, err = true, archive.Walk(ctx, body, o, visit)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	switch {
	case errors.Is(err, elf.ErrTruncatedArchive):
		err = archive.ErrTruncated
	case err == nil && (!hasData || pkg.Name == ""):
		err = errors.New("incomplete Debian package: it lacks its name or its data")
	}
	pkg.HasChecksum = hasChecksum
	return pkg, err
}

func readControl(r io.Reader) (pkg Package, _ error) {
	lines := bufio.NewScanner(archive.LimitHeaders(r))
	lines.Buffer(nil, archive.MaxHeadersSize+1)
	for lines.Scan() {
		switch key, value, _ := strings.Cut(lines.Text(), ":"); strings.ToLower(key) {
		case "package":
			pkg.Name = strings.TrimSpace(value)
		case "version":
			pkg.Version = strings.TrimSpace(value)
		}
	}
	return pkg, lines.Err()
}
