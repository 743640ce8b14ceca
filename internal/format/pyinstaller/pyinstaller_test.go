package pyinstaller

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

const fixture = "../../../testdata/containers/frozen"

func walk(t *testing.T, data []byte) (members []string, err error) {
	bundle, found := Find(data[max(0, len(data)-Reach):], int64(len(data)))
	if !found {
		return nil, errors.New("no bundle")
	}
	err = bundle.Walk(t.Context(), bytes.NewReader(data), archive.Options{Workers: 1}, packagetest.List(&members))
	return members, err
}

func TestARealProgram(t *testing.T) {
	members, err := walk(t, packagetest.Read(t, fixture))
	if err != nil || !slices.Contains(members, "k/libk.so 22864") || !slices.Contains(members, "libk.so 0k/libk.so") {
		t.Errorf("%q, %v", members, err)
	}
}

func TestNoFlippedBitOfAMemberPasses(t *testing.T) {
	sound := packagetest.Frozen(packagetest.Files{"a": packagetest.Noise(1, 100)})
	for at := range 100 {
		data := slices.Clone(sound)
		data[at] ^= 1
		if _, err := walk(t, data); err == nil {
			t.Errorf("byte %d", at)
		}
	}
}

func TestABombIsRefusedUnread(t *testing.T) {
	data := packagetest.Frozen(packagetest.Files{"a": nil, "b": nil})
	for _, entryAt := range []int{len(data) - cookieSize - 40, len(data) - cookieSize - 20} {
		be.PutUint32(data[entryAt+12:], 3<<30)
	}
	members, err := walk(t, data)
	if _, isLimit := errors.AsType[*archive.LimitError](err); !isLimit || len(members) > 0 {
		t.Errorf("%q, %v", members, err)
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(packagetest.Frozen(packagetest.Files{"a/b": []byte("text"), "c": nil}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if members, _ := walk(t, data); len(members) > len(data)/entrySize {
			t.Errorf("%d members in %d bytes", len(members), len(data))
		}
	})
}
