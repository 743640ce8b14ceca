package rpm

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

const fixture = "../../../testdata/containers/k.rpm"

func walk(t *testing.T, data []byte) (pkg Package, members []string, err error) {
	pkg, err = Walk(t.Context(), bytes.NewReader(data), archive.Options{}, packagetest.List(&members))
	return pkg, members, err
}

func TestARealPackageIsReadAndNoCutOfItIs(t *testing.T) {
	data := packagetest.Read(t, fixture)
	pkg, members, err := walk(t, data)
	if err != nil || pkg.Name != "libk" || pkg.Version != "1.0-2" || len(members) != 4 || !slices.Contains(members, "usr/lib/libk.so.1 0libk.so.1.0") {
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
	f.Add(stripped())
	f.Fuzz(func(t *testing.T, data []byte) {
		if pkg, _, err := walk(t, data); err == nil && pkg.Name == "" {
			t.Error("a package with no name")
		}
	})
}

// stripped has a folder and a file of two names, as RPM writes them where sizes have 64 bits.
func stripped() []byte {
	numbers := func(width int, values ...uint64) (tag packagetest.Tag) {
		for _, value := range values {
			tag.Count, tag.Data = tag.Count+1, tag.Data+string(be.AppendUint64(nil, value)[8-width:])
		}
		return tag
	}
	payload := "07070X00000000\x00\x00" + "07070X00000001\x00\x00" + "07070X00000002\x00\x00" + "abc\x00"
	return packagetest.RPM(append([]byte(payload), packagetest.Cpio(nil)...), map[uint32]packagetest.Tag{
		tagLongFileSizes: numbers(8, 4096, 3, 3), tagFileModes: numbers(2, 0o40755, 0o100644, 0o100644),
		tagFileInodes: numbers(4, 1, 2, 2), tagFileFlags: numbers(4, 0, 0, 0), tagDirIndexes: numbers(4, 0, 1, 1),
		tagBaseNames: {Count: 3, Data: "lib\x00a\x00b\x00"}, tagDirNames: {Count: 2, Data: "/\x00/lib/\x00"},
	})
}

func TestStrippedHeaders(t *testing.T) {
	if _, members, err := walk(t, stripped()); err != nil || !slices.Equal(members, []string{"lib/b 3", "lib/a 0lib/b"}) {
		t.Errorf("%q, %v", members, err)
	}
}

func TestAHugeHeaderIsRefusedUnread(t *testing.T) {
	data := packagetest.Read(t, fixture)
	be.PutUint32(data[leadSize+12:], maxHeaderSize)
	if _, _, err := walk(t, data); !errors.Is(err, errHeaderLimit) {
		t.Error(err)
	}
}
