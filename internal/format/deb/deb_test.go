package deb

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

const fixture = "../../../testdata/containers/k.deb"

func walk(t *testing.T, data []byte) (pkg Package, members []string, err error) {
	pkg, err = Walk(t.Context(), bytes.NewReader(data), archive.Options{}, packagetest.List(&members))
	return pkg, members, err
}

func TestARealPackageIsReadAndNoCutOfItIs(t *testing.T) {
	data := packagetest.Read(t, fixture)
	pkg, members, err := walk(t, data)
	if err != nil || pkg.Name != "libk1" || pkg.Version != "1.0-2" || len(members) != 4 || !slices.Contains(members, "usr/lib/libk.so.1 0libk.so.1.0") {
		t.Errorf("%+v, %q, %v", pkg, members, err)
	}
	for size := len(data) - 1; size >= 0; size -= 97 {
		if _, _, err := walk(t, data[:size]); err == nil {
			t.Errorf("%d of %d bytes pass", size, len(data))
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(packagetest.Read(f, fixture))
	f.Add(packagetest.Deb(packagetest.Cpio(packagetest.Files{"a": {1}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		if pkg, _, err := walk(t, data); err == nil && pkg.Name == "" {
			t.Error("a package with no name")
		}
	})
}

func TestAHugeControlFileIsRefused(t *testing.T) {
	if _, err := readControl(bytes.NewReader(make([]byte, archive.MaxHeadersSize+2))); !errors.Is(err, archive.ErrHeadersLimit) {
		t.Error(err)
	}
}

func TestABombIsRefused(t *testing.T) {
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "zeros", Size: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	zeros := bytes.Repeat(packagetest.Compress(make([]byte, 1<<20), ".zst"), 1<<10)
	_, _, err := walk(t, packagetest.Deb(append(packagetest.Compress(header.Bytes(), ".zst"), zeros...)))
	if _, isLimit := errors.AsType[*archive.LimitError](err); !isLimit {
		t.Error(err)
	}
}

func TestASecondTarballIsRefused(t *testing.T) {
	data := packagetest.Read(t, fixture)
	for _, name := range []string{"control.tar", "data.tar"} {
		_, rest, _ := bytes.Cut(data, []byte(name))
		twice := slices.Concat(data, []byte(name), rest)
		if _, _, err := walk(t, twice); !errors.Is(err, errRepeated) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
