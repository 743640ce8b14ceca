package squashfs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/squashfs"
)

var compressions = []string{"gzip", "zstd", "xz", "lz4"}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(ctx context.Context, data []byte) (*squashfs.Image, []*squashfs.Member, error) {
	image, err := squashfs.Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return nil, nil, err
	}
	members, err := image.List(ctx)
	return image, members, err
}

type file struct {
	kind          archive.Kind
	link, content string
}

// unpack reads the first megabyte of each file.
func unpack(ctx context.Context, data []byte) (map[string]file, error) {
	image, members, err := open(ctx, data)
	if err != nil {
		return nil, err
	}
	files := map[string]file{}
	for _, m := range members {
		content, err := io.ReadAll(io.LimitReader(image.Content(m), 1<<20))
		if err != nil {
			return nil, image.Err()
		}
		files[m.Name] = file{m.Kind, m.Link, string(content)}
	}
	return files, nil
}

// tree is what build.sh packs.
func tree(t *testing.T) map[string]file {
	t.Helper()
	files := map[string]file{
		"lib": {kind: archive.Folder}, "long": {kind: archive.Folder}, "empty": {kind: archive.Folder},
		"lib/libk.so.1": {content: string(fixture(t, "fixtures/sm120.so"))},
		"lib/libk.so":   {kind: archive.Symlink, link: "libk.so.1"},
		"first.txt":     {content: "one file, two names\n"},
		"second.txt":    {kind: archive.Hardlink, link: "first.txt"},
		"nothing.txt":   {},
		"fifo":          {kind: archive.Other},
		"sparse.dat":    {content: "start" + strings.Repeat("\x00", 300000-len("start")) + "end"},
	}
	for n := 100; n < 700; n++ {
		files[fmt.Sprintf("long/a-name-of-some-length-%d.txt", n)] = file{content: fmt.Sprintln(n)}
	}
	return files
}

func TestEachCompressionGivesTheTree(t *testing.T) {
	for _, compression := range compressions {
		got, err := unpack(t.Context(), fixture(t, "disk-images/"+compression+".sqfs"))
		if err != nil || !maps.Equal(got, tree(t)) {
			t.Errorf("%s: %d files that differ from the tree: %v", compression, len(got), err)
		}
	}
}

func TestAFileIsReadAtAnyOffset(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), tree(t)
	for _, compression := range compressions {
		image, members, err := open(t.Context(), fixture(t, "disk-images/"+compression+".sqfs"))
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range members {
			content := image.Content(m)
			for range min(m.Size/100, 50) {
				start := random.Int64N(m.Size)
				got := make([]byte, random.Int64N(m.Size-start+1))
				if _, err := content.ReadAt(got, start); err != nil || !strings.HasPrefix(want[m.Name].content[start:], string(got)) {
					t.Fatalf("%s: %d bytes of %s at %d differ: %v", compression, len(got), m.Name, start, err)
				}
			}
		}
	}
}

// Only gzip and xz have checksums, so with the others a flip can change a name or a byte.
func TestDamageLosesNoFile(t *testing.T) {
	random, want := rand.New(rand.NewPCG(3, 4)), tree(t)
	for _, compression := range compressions {
		whole := fixture(t, "disk-images/"+compression+".sqfs")
		for range 100 {
			data, at := bytes.Clone(whole), random.IntN(len(whole))
			if random.IntN(4) == 0 {
				data = data[:at]
			} else {
				data[at] ^= 1 << random.IntN(8)
			}
			if got, err := unpack(t.Context(), data); err == nil && len(got) != len(want) {
				t.Errorf("%s, damaged at %d: %d of %d files, and no error", compression, at, len(got), len(want))
			}
		}
	}
}

func TestLimits(t *testing.T) {
	crowded := fixture(t, "disk-images/gzip.sqfs")
	crowded[7] = 1 // the highest byte of the number of inodes
	for want, data := range map[archive.Limit][]byte{
		archive.MembersLimit:   crowded,
		archive.ExpansionLimit: fixture(t, "disk-images/bomb.sqfs"),
	} {
		_, err := unpack(t.Context(), data)
		if limit, ok := errors.AsType[*archive.LimitError](err); !ok || limit.Limit != want {
			t.Errorf("got %v, want the limit on %s", err, want)
		}
	}
}

func TestASharedBlockIsNotReadWithoutEnd(t *testing.T) {
	image, members, err := open(t.Context(), fixture(t, "disk-images/wheels.sqfs"))
	if err != nil {
		t.Fatal(err)
	}
	wheel := members[0]
	for range 2*archive.FreeExpansion/wheel.Size + 1 {
		_, err = io.Copy(io.Discard, image.Content(wheel))
	}
	if _, ok := errors.AsType[*archive.LimitError](err); !ok {
		t.Errorf("got %v, want a limit", err)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, name := range append(compressions, "wheels", "bomb") {
		f.Add(fixture(f, "disk-images/"+name+".sqfs"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if files, err := unpack(t.Context(), data); (files == nil) == (err == nil) {
			t.Errorf("got %d files and the error %v", len(files), err)
		}
	})
}
