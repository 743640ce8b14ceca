package remote

import (
	"slices"
	"testing"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/inventory"
)

func TestScreenStopsInsideALibrary(t *testing.T) {
	const size = 24 << 20
	files := packagetest.Files{"demo/libdemo.so": slices.Concat(fixture(t, "sm120.so"), packagetest.Noise(1, size))}
	for name, content := range map[string][]byte{
		wheelName: packagetest.Wheel("demo", "1.0", nil, files), condaName: packagetest.Conda("demo", "1.0", "h0_0", nil, files),
	} {
		s := newSite(t)
		s.files.Store(name, content)
		screen := func(offline bool, hopeless Hopeless) (partial bool, received int64) {
			r := s.reader(offline)
			result := r.Screen(t.Context(), []plan.Artifact{plan.FromURL(s.URL + "/ok/" + name + s.hash(name))}, hopeless)[0]
			if got := summary(&inventory.Inventory{Packages: result.Packages, Problems: result.Problems}); got != newCode {
				t.Errorf("%s: got %s", name, got)
			}
			return result.Partial, r.Client.Received()
		}
		always, never := func(plan.Artifact, Result) bool { return true }, func(plan.Artifact, Result) bool { return false }
		if partial, received := screen(false, always); !partial || received > size/2 {
			t.Errorf("%s: partial is %v after %d bytes", name, partial, received)
		}
		if partial, received := screen(false, always); !partial || received > 1000 {
			t.Errorf("%s, again: partial is %v after %d bytes", name, partial, received)
		}
		if partial, _ := screen(true, always); !partial {
			t.Errorf("%s, offline: the evidence was not kept", name)
		}
		if got := s.reader(true).URL(t.Context(), s.URL+"/ok/"+name+s.hash(name)); len(got.Packages) > 0 {
			t.Errorf("%s: a part was cached as the whole", name)
		}
		if partial, received := screen(false, never); partial || received < size {
			t.Errorf("%s, with another test: partial is %v after %d bytes", name, partial, received)
		}
		if partial, received := screen(false, always); partial || received > 0 {
			t.Errorf("%s, once cached whole: partial is %v after %d bytes", name, partial, received)
		}
	}
}

func TestScreenLooksAtTheLargestLibraryFirst(t *testing.T) {
	const size = 4 << 20
	s := newSite(t)
	s.files.Store(wheelName, packagetest.Wheel("demo", "1.0", nil, packagetest.Files{
		"demo/liba.so":    slices.Concat(fixture(t, "sass_only.so"), packagetest.Noise(1, size)),
		"demo/libdemo.so": slices.Concat(fixture(t, "sm120.so"), packagetest.Noise(2, 2*size)),
	}))
	r := s.reader(false)
	artifacts := []plan.Artifact{plan.FromURL(s.URL + "/ok/" + wheelName + s.hash(wheelName))}
	result := r.Screen(t.Context(), artifacts, func(plan.Artifact, Result) bool { return true })[0]
	if got := summary(&inventory.Inventory{Packages: result.Packages}); got != newCode || r.Client.Received() > size/2 {
		t.Errorf("%s after %d bytes", got, r.Client.Received())
	}
	result = r.Screen(t.Context(), artifacts, func(plan.Artifact, Result) bool { return false })[0]
	if result.Partial || len(result.Problems) > 0 || len(result.Packages[0].Files) != 2 {
		t.Errorf("after a probe that settled nothing: %+v", result)
	}
}
