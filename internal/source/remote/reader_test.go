package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/inventory"
)

const (
	wheelName = "demo-1.0-py3-none-any.whl"
	condaName = "demo-1.0-h0_0.conda"
)

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", "fixtures", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// site is a server with a cache beside it.
type site struct {
	*fetchtest.Server
	files sync.Map
	env   map[string]string
}

func newSite(t testing.TB) *site {
	s := &site{env: map[string]string{"ARCHSCAN_CACHE_DIR": t.TempDir()}}
	s.Server = fetchtest.New(func(name string) ([]byte, error) {
		if data, ok := s.files.Load(name); ok {
			return data.([]byte), nil
		}
		return nil, fs.ErrNotExist
	})
	t.Cleanup(s.Close)
	for suffix, library := range map[string]string{"": "sass_only.so", ".new": "sm120.so"} {
		files := packagetest.Files{"demo/libdemo.so": fixture(t, library), "demo/weights.npy": packagetest.Noise(len(suffix), 100_000)}
		s.files.Store(wheelName+suffix, packagetest.Wheel("demo", "1.0", nil, files))
		s.files.Store(condaName+suffix, packagetest.Conda("demo", "1.0", "h0_0", nil, files))
	}
	return s
}

func (s *site) content(name string) []byte {
	data, _ := s.files.Load(name)
	return data.([]byte)
}

func (s *site) hash(name string) string {
	return fmt.Sprintf("#sha256=%x", sha256.Sum256(s.content(name)))
}

func (s *site) reader(offline bool) *Reader {
	getenv := func(name string) string { return s.env[name] }
	config := clientconf.New(getenv)
	client := fetch.New(fetch.Options{Config: config, Offline: offline, Timeout: time.Second, Backoff: time.Millisecond})
	return &Reader{Scanner: local.New(local.Options{}), Client: client, Config: config, Store: cache.Open(getenv, local.Revision)}
}

// check scans an address in a new run, and returns a summary and the requests that it took.
func (s *site) check(t testing.TB, path string) (string, int64) {
	before := s.Requests.Load()
	return summary(s.reader(false).URL(t.Context(), s.URL+"/"+path)), s.Requests.Load() - before
}

func summary(inv *inventory.Inventory) (text string) {
	for _, pkg := range inv.Packages {
		for _, file := range pkg.Files {
			text += fmt.Sprint(file.Path, file.AllGroups()[0].Images)
		}
	}
	for _, problem := range inv.Problems {
		text += problem.Path + ": " + problem.Message
	}
	return text
}

const oldCode, newCode = "demo/libdemo.so[sm_70 sm_80]", "demo/libdemo.so[sm_120]"

func TestMisbehavingServers(t *testing.T) {
	for fault, want := range map[string]string{
		"ok": oldCode, "noranges": oldCode, "nolength": oldCode, "cut": oldCode, "noranges+cutonce": oldCode, "500": oldCode,
		"stall": oldCode, "redirect": oldCode, "changes+cut": newCode, "changes+cut+noetag": newCode,
		"flaps+cut": "changed on the server", "down": "500 Internal Server Error", "noranges+cut": "connection was cut",
		"password": "401",
	} {
		for _, name := range []string{wheelName, condaName} {
			t.Run(fault+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				got, _ := s.check(t, fault+"/"+name)
				failed := !strings.HasPrefix(want, "demo/")
				if !strings.Contains(got, want) || !failed && got != want || failed && strings.Contains(got, "libdemo.so[") {
					t.Errorf("got %s, want %s", got, want)
				}
				if usage, _ := cache.Measure(s.env["ARCHSCAN_CACHE_DIR"]); failed && usage.Entries > 0 {
					t.Error("a failure was cached")
				}
			})
		}
	}
}

func TestWrongHash(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"ok/" + condaName + s.hash(wheelName), "noranges/" + wheelName + s.hash(condaName),
		"ok/" + condaName + "#" + strings.Repeat("0", 32)} {
		for range 2 {
			if got, _ := s.check(t, path); !strings.Contains(got, "hash: expected") || strings.Contains(got, oldCode) {
				t.Errorf("%s: %s", path, got)
			}
		}
	}
}

func TestDataIsNotFetched(t *testing.T) {
	for name, layout := range map[string]struct {
		count, size int
		pattern     string
	}{"few files": {2, 3_000_000, "demo/data/%d.bin"}, "many files": {600, 10_000, "demo/data/%d.dat"},
		"a large directory": {1000, 2000, "demo/%d.npy"}} {
		s := newSite(t)
		files := packagetest.Files{"demo/libdemo.so.1": fixture(t, "sass_only.so"), "demo/bin/tool": fixture(t, "sm120.so"),
			"demo/kernels/a.dat2": fixture(t, "abi8_13_sm90.cubin")}
		for i := range layout.count {
			files[fmt.Sprintf(layout.pattern, i)] = packagetest.Noise(i, layout.size)
		}
		wheel := packagetest.Wheel("demo", "1.0", nil, files)
		s.files.Store(wheelName, wheel)
		r := s.reader(false)
		got, want := r.URL(t.Context(), s.URL+"/ok/"+wheelName), r.Scanner.Stream(t.Context(), wheelName, bytes.NewReader(wheel))
		got.Finish()
		want.Finish()
		if len(got.Packages) != 1 || len(got.Packages[0].Files) != 3 ||
			!reflect.DeepEqual(got.Packages[0].Files, want.Packages[0].Files) {
			t.Errorf("%s: by ranges %s, whole %s", name, summary(got), summary(want))
		}
		if sent := s.Sent.Load(); sent*20 > int64(len(wheel)) {
			t.Errorf("%s: fetched %d of %d bytes", name, sent, len(wheel))
		}
	}
}

func TestBinaryAmongDataOfItsOwnExtension(t *testing.T) {
	s := newSite(t)
	files := packagetest.Files{"demo/data/kernels.bin": fixture(t, "sass_only.so")}
	for i := range 100 {
		files[fmt.Sprintf("demo/data/%d.bin", i)] = packagetest.Noise(i, 30_000)
	}
	s.files.Store(wheelName, packagetest.Wheel("demo", "1.0", nil, files))
	if got := s.reader(false).URL(t.Context(), s.URL+"/ok/"+wheelName); len(got.Packages) != 1 || len(got.Packages[0].Files) != 1 {
		t.Errorf("got %s", summary(got))
	}
}

func TestDamagedMemberIsNoPass(t *testing.T) {
	s := newSite(t)
	damaged := bytes.Clone(s.content(wheelName))
	damaged[bytes.Index(damaged, []byte("demo/weights.npy"))-100] ^= 1
	s.files.Store(wheelName, damaged)
	if inv := s.reader(false).URL(t.Context(), s.URL+"/ok/"+wheelName); len(inv.Problems) == 0 {
		t.Error(summary(inv))
	}
}

func TestCache(t *testing.T) {
	s := newSite(t)
	s.check(t, "ok/"+condaName+s.hash(condaName))
	if got, requests := s.check(t, "down/"+condaName+s.hash(condaName)); got != oldCode || requests != 0 {
		t.Errorf("a verified hash at another address: %s after %d requests", got, requests)
	}

	// This server claims the hash of the other wheel, and is read by ranges, so the claim is not verified.
	claim := s.hash(wheelName + ".new")
	s.check(t, "ok/"+wheelName+claim)
	if got, requests := s.check(t, "ok/"+wheelName+claim); got != oldCode || requests != 1 {
		t.Errorf("a claimed hash at its own address: %s after %d requests", got, requests)
	}
	if got, _ := s.check(t, "ok/"+wheelName+".new"+claim); got != newCode {
		t.Errorf("a claimed hash spoke for another address: %s", got)
	}

	s.check(t, "ok/"+wheelName)
	if got, requests := s.check(t, "ok/"+wheelName); got != oldCode || requests != 1 {
		t.Errorf("no hash, unchanged: %s after %d requests", got, requests)
	}
	s.files.Store(wheelName, s.content(wheelName+".new"))
	if got, _ := s.check(t, "ok/"+wheelName); got != newCode {
		t.Errorf("no hash, changed: %s", got)
	}
	if got := summary(s.reader(true).URL(t.Context(), s.URL+"/ok/"+wheelName)); got != newCode {
		t.Errorf("offline: %s", got)
	}
}

func TestCondaPackageCache(t *testing.T) {
	s := newSite(t)
	s.env = map[string]string{"CONDA_PKGS_DIRS": t.TempDir()}
	write := func(name string, data []byte) {
		path := filepath.Join(s.env["CONDA_PKGS_DIRS"], name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, data, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	expect := func(what, path string, wantRequests int64) {
		if got, requests := s.check(t, path); got != oldCode || requests != wantRequests {
			t.Errorf("%s: %s after %d requests", what, got, requests)
		}
	}
	write(condaName, s.content(condaName+".new"))
	expect("another file of the same name", "ok/"+condaName+s.hash(condaName), 1)
	expect("the same without a hash", "ok/"+condaName, 1)
	write(condaName, s.content(condaName))
	expect("the right file", "ok/"+condaName+s.hash(condaName), 0)
	write("demo-1.0-h0_0/info/repodata_record.json",
		fmt.Appendf(nil, `{"url": "%s/ok/%s", "sha256": "%s"}`, s.URL, condaName, s.hash(condaName)[8:]))
	expect("a hash from conda's record", "ok/"+condaName, 0)
}

func TestFallbackAddress(t *testing.T) {
	s := newSite(t)
	a := plan.Artifact{Kind: inventory.Conda, Name: "demo", URL: s.URL + "/ok/absent.conda",
		Fallbacks: []string{s.URL + "/ok/" + condaName}}
	if got := summary(scanPlan(t.Context(), s.reader(false), "plan", &plan.Plan{Artifacts: []plan.Artifact{a}})); got != oldCode {
		t.Error(got)
	}
}

func TestDependencyIsKnownBeforeItsDependentIsScanned(t *testing.T) {
	scanned := Result{Packages: []inventory.Package{{Name: "blas", Files: []inventory.File{{}}}}}
	for want, p := range map[string]*plan.Plan{
		"[toolkit]": {Artifacts: []plan.Artifact{{Name: "blas"}, {Name: "toolkit", Depends: []string{"blas==1.*; extra == 'blas'"}}}},
		"[app]":     {Artifacts: []plan.Artifact{{Name: "blas"}, {Name: "app"}}, Requested: []string{"app"}},
		"[]":        {Artifacts: []plan.Artifact{{Name: "blas"}, {Name: "app"}}, Requested: []string{"app", "blas"}},
	} {
		if got := fmt.Sprint(Combine("plan", p, []Result{scanned, {}}).Packages[0].NeededBy); got != want {
			t.Errorf("needed by %s, want %s", got, want)
		}
	}
}

func TestInterruptKeepsFinishedWork(t *testing.T) {
	s := newSite(t)
	done := plan.FromURL(s.URL + "/ok/" + condaName + s.hash(condaName))
	hanging := plan.Artifact{Name: "slow", URL: s.URL + "/silent/" + wheelName, Size: 5e6}
	r := s.reader(false)
	r.Client = fetch.New(fetch.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	go func() {
		for ctx.Err() == nil && !strings.HasPrefix(r.Progress(), "Fetching: 1 of 2 packages done, 5.0 MB left of 5.1 MB") {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	got := summary(scanPlan(ctx, r, "plan", &plan.Plan{Artifacts: []plan.Artifact{done, hanging}}))
	if _, kept := r.cached(done); !kept || !strings.HasSuffix(got, "interrupted") {
		t.Errorf("kept: %v, %s", kept, got)
	}
}

// FuzzRemoteWheel damages the end of a wheel, where its directory is.
func FuzzRemoteWheel(f *testing.F) {
	s := newSite(f)
	s.env = nil
	wheel, r := s.content(wheelName), s.reader(false)
	const tail = 500
	f.Add(wheel[len(wheel)-tail:])
	f.Fuzz(func(t *testing.T, end []byte) {
		s.files.Store(wheelName, append(bytes.Clone(wheel[:len(wheel)-tail]), end...))
		if inv := r.URL(t.Context(), s.URL+"/ok/"+wheelName); len(inv.Packages)+len(inv.Problems) == 0 {
			t.Error("neither a package nor a problem")
		}
	})
}

func TestRecordedLibraryThatTheWheelLacks(t *testing.T) {
	s := newSite(t)
	s.files.Store(wheelName, bytes.ReplaceAll(s.content(wheelName), []byte("demo/libdemo.so"), []byte("demo/libelse.so")))
	if got, _ := s.check(t, "ok/"+wheelName); !strings.Contains(got, "libelse.so[") || !strings.Contains(got, "demo/libdemo.so: ") {
		t.Error(got)
	}
}

func TestContainersAreReadByRangesAsInAFile(t *testing.T) {
	s := newSite(t)
	files := packagetest.Files{
		"demo/k.bin.xz": packagetest.Compress(fixture(t, "sm120.so"), ".xz"), "demo/k.npz": fixture(t, "../containers/k.pyz"),
		"demo/data.bin.gz": packagetest.Compress(bytes.Repeat(packagetest.Noise(1, 1<<20), 4), ".gz"),
	}
	for _, name := range []string{"frozen", "k.7z", "k.deb", "k.pex", "k.rpm", "k.run", "k.tar.lzma", "newc.cpio.gz"} {
		files["demo/"+name] = fixture(t, "../containers/"+name)
	}
	wheel := packagetest.Wheel("demo", "1.0", nil, files)
	s.files.Store(wheelName, wheel)
	r := s.reader(false)
	got, want := r.URL(t.Context(), s.URL+"/ok/"+wheelName), r.Scanner.Stream(t.Context(), wheelName, bytes.NewReader(wheel))
	if strings.Count(summary(got), "[sm_120]") != strings.Count(summary(want), "[sm_120]") || len(got.Packages) != 3 || len(got.Problems) != 1 {
		t.Errorf("by ranges %s, whole %s", summary(got), summary(want))
	}
	if sent := s.Sent.Load(); sent*10 > int64(len(wheel)) {
		t.Errorf("fetched %d of %d bytes", sent, len(wheel))
	}
}

func scanPlan(ctx context.Context, r *Reader, name string, p *plan.Plan) *inventory.Inventory {
	return Whole(name, p, r.Screen(ctx, p.Artifacts, nil))
}
