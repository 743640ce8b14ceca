package image

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/inventory"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// tarOf takes members written as "NAME", "FOLDER/", "NAME = TEXT", "NAME < FIXTURE", "NAME -> SYMLINK"
// and "NAME => HARDLINK".
func tarOf(members ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, member := range members {
		name, rest, _ := strings.Cut(member, " ")
		operator, value, _ := strings.Cut(rest, " ")
		header := tar.Header{Name: name, Mode: 0o755}
		switch operator {
		case "<":
			value = string(must(os.ReadFile("../../../testdata/fixtures/" + value)))
		case "->":
			header.Typeflag, header.Linkname, value = tar.TypeSymlink, value, ""
		case "=>":
			header.Typeflag, header.Linkname, value = tar.TypeLink, value, ""
		}
		header.Size = int64(len(value))
		check(w.WriteHeader(&header))
		must(io.WriteString(w, value))
	}
	check(w.Close())
	return out.Bytes()
}

func imageOf(cpu string, layers ...[]byte) v1.Image {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: cpu, RootFS: v1.RootFS{Type: "layers"}}))
	for _, content := range layers {
		image = must(mutate.AppendLayers(image, must(tarball.LayerFromOpener(func() (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(content)), nil
		}))))
	}
	return image
}

func indexOf(images ...v1.Image) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image,
			Descriptor: v1.Descriptor{Platform: must(image.ConfigFile()).Platform()}})
	}
	return index
}

func layoutOf(t testing.TB, images ...v1.Image) string {
	dir := filepath.Join(t.TempDir(), "img")
	check(must(layout.Write(dir, empty.Index)).AppendIndex(indexOf(images...)))
	return dir
}

// packed is the tarball of a folder, with each name under prefix.
func packed(dir, prefix string) []byte {
	var members []string
	check(filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			members = append(members, prefix+filepath.ToSlash(name[len(dir)+1:])+" = "+string(must(os.ReadFile(name))))
		}
		return err
	}))
	return tarOf(members...)
}

// oldSave is what `docker save` wrote before version 25: plain layers, of which a repeated one is a link.
func oldSave(layers ...[]byte) []byte {
	var members, files, digests []string
	for i, content := range layers {
		id := fmt.Sprintf("%064x", i)
		member := id + "/layer.tar = " + string(content)
		if first := slices.IndexFunc(layers, func(other []byte) bool { return bytes.Equal(other, content) }); first < i {
			member = id + "/layer.tar -> ../" + files[first]
		}
		members = append(members, id+"/", id+"/VERSION = 1.0", id+"/json = {}", member)
		files, digests = append(files, id+"/layer.tar"), append(digests, fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
	}
	configuration := must(json.Marshal(map[string]any{"os": "linux", "architecture": "amd64",
		"rootfs": map[string]any{"diff_ids": digests}}))
	name := fmt.Sprintf("%x.json", sha256.Sum256(configuration))
	manifest := must(json.Marshal(dockerManifest{{Config: name, Layers: files}}))
	return tarOf(append(members, name+" = "+string(configuration), "manifest.json = "+string(manifest), "repositories = {}")...)
}

func fileOf(t testing.TB, content []byte) string {
	name := filepath.Join(t.TempDir(), "img")
	check(os.WriteFile(name, content, 0o600))
	return name
}

func newScanner() *Scanner { return &Scanner{Files: local.New(local.Options{})} }

func cachingScanner(t testing.TB) *Scanner {
	s, dir := newScanner(), t.TempDir()
	s.Cache = cache.Open(func(string) string { return dir }, "test")
	return s
}

// summary has a line for each file, as "SOURCE: PACKAGE PATH", and for each problem.
func summary(inv *inventory.Inventory) string {
	if inv == nil {
		return "not an image"
	}
	inv.Finish()
	var lines []string
	for _, pkg := range inv.Packages {
		for _, file := range pkg.Files {
			owner := pkg.Name
			if pkg.Kind == inventory.Unowned {
				owner = "-"
			}
			lines = append(lines, fmt.Sprintf("%s: %s %s", pkg.Source[strings.LastIndex(pkg.Source, "img"):], owner, file.Path))
		}
	}
	for _, problem := range inv.Problems {
		lines = append(lines, "problem: "+problem.Message)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func scanPath(t testing.TB, s *Scanner, name string) string {
	inv, _ := s.Path(t.Context(), name)
	return summary(inv)
}

func scanStream(t testing.TB, s *Scanner, content []byte) string {
	inv, _ := s.Stream(t.Context(), "img", bytes.NewReader(content))
	return summary(inv)
}

func wantProblem(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, "problem: ") || !strings.Contains(got, want) {
		t.Errorf("want a problem with %q, got:\n%s", want, got)
	}
}

func wantFiles(t *testing.T, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}
