package image

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	realregistry "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
)

// testRegistry is a real registry on loopback, whose answers a test can take over.
type testRegistry struct {
	host      string
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newRegistry(t *testing.T) *testRegistry {
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME",
		"REGISTRY_AUTH_FILE"} {
		t.Setenv(variable, t.TempDir())
	}
	r, handler := new(testRegistry), realregistry.New(realregistry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if intercept := r.intercept.Load(); intercept == nil || !(*intercept)(w, req) {
			handler.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	return r
}

func (r *testRegistry) push(tag string, image remote.Taggable) string {
	check(remote.Push(must(name.ParseReference(r.host+"/img"+tag)), image))
	return "oci://" + r.host + "/img" + tag
}

// onLayer takes over the requests for an image's first layer, when answer returns true.
func (r *testRegistry) onLayer(image v1.Image, answer func(http.ResponseWriter, *http.Request) bool) {
	digest := must(must(image.Layers())[0].Digest()).String()
	r.intercept.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
		return strings.HasSuffix(req.URL.Path, digest) && answer(w, req)
	}))
}

func scanReference(t *testing.T, s *Scanner, reference string) string {
	return summary(s.Reference(t.Context(), reference))
}

func TestRegistryCachesLayers(t *testing.T) {
	r, s, base := newRegistry(t), cachingScanner(t), tarOf("base.so"+gpu)
	image := imageOf("amd64", base)
	first, second := r.push(":1", image), r.push(":2", imageOf("amd64", base, tarOf("own.so"+gpu)))
	var downloads atomic.Int32
	r.onLayer(image, func(http.ResponseWriter, *http.Request) bool { downloads.Add(1); return false })
	wantFiles(t, scanReference(t, s, first), "img:1: - base.so")

	s.Offline = true
	wantFiles(t, scanReference(t, s, first), "img:1: - base.so")
	pinned := "img@" + must(image.Digest()).String()
	wantFiles(t, scanReference(t, s, "oci://"+r.host+"/"+pinned), pinned+": - base.so")
	wantProblem(t, scanReference(t, s, second), "--offline")

	s.Offline = false
	wantFiles(t, scanReference(t, s, second), "img:2: - base.so", "img:2: - own.so")
	if downloads.Load() != 1 {
		t.Errorf("the base layer was downloaded %d times", downloads.Load())
	}
	r.push(":1", imageOf("amd64", tarOf("moved.so"+gpu)))
	wantFiles(t, scanReference(t, s, first), "img:1: - moved.so")
}

func TestRegistryPlatforms(t *testing.T) {
	r, s := newRegistry(t), newScanner()
	reference := r.push(":1", indexOf(imageOf("amd64", tarOf("intel.so"+gpu)), imageOf("arm64", tarOf("arm.so"+gpu))))
	s.Platform = "linux/arm64"
	wantFiles(t, scanReference(t, s, reference), "img:1: - arm.so")
	s.Platform = "windows/amd64"
	wantProblem(t, scanReference(t, s, reference), "no image for the platform windows/amd64")
	wantProblem(t, scanReference(t, s, reference+"0"), "not found")
}

func TestRegistryFaults(t *testing.T) {
	r, s, image := newRegistry(t), cachingScanner(t), imageOf("amd64", tarOf("a.so"+gpu))
	reference := r.push(":1", image)

	r.onLayer(image, func(w http.ResponseWriter, _ *http.Request) bool { return must(w.Write(gzipped(tarOf()))) > 0 })
	wantProblem(t, scanReference(t, s, reference), "wrong digest")

	s.Timeout = 200 * time.Millisecond
	r.onLayer(image, func(w http.ResponseWriter, req *http.Request) bool {
		check(http.NewResponseController(w).Flush())
		<-req.Context().Done()
		return true
	})
	wantProblem(t, scanReference(t, s, reference), "timed out")

	s.Timeout = 0
	var attempts atomic.Int32
	r.onLayer(image, func(w http.ResponseWriter, _ *http.Request) bool {
		if attempts.Add(1) == maxAttempts {
			return false
		}
		w.Header().Set("Content-Length", "100000")
		return must(w.Write(gzipped(tarOf("a.so" + gpu))[:1000])) > 0
	})
	wantFiles(t, scanReference(t, s, reference), "img:1: - a.so")
}

func TestRegistryLogin(t *testing.T) {
	r := newRegistry(t)
	reference := r.push(":1", imageOf("amd64", tarOf("a.so"+gpu)))
	r.intercept.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
		_, password, _ := req.BasicAuth()
		if password != "right-secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
		}
		return password != "right-secret"
	}))
	login := func(password string) string {
		settings := fmt.Appendf(nil, `{"auths": {%q: {"username": "user", "password": %q}}}`, r.host, password)
		check(os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), settings, 0o600))
		return scanReference(t, newScanner(), reference)
	}
	wantFiles(t, login("right-secret"), "img:1: - a.so")
	wantFiles(t, login("wrong-secret"), "problem: the registry refused the login or denied access (401 Unauthorized)")

	check(os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte("{"), 0o600))
	got := newScanner().Reference(t.Context(), reference).Problems
	if len(got) != 1 || !strings.Contains(got[0].Hint, "config.json") {
		t.Errorf("a damaged config.json: %+v", got)
	}

	inv := newScanner().Reference(t.Context(), "oci://user:se/cret@"+r.host+"/img:1")
	if text := fmt.Sprint(inv.Problems); !strings.Contains(text, "credentials") || strings.Contains(text, "cret") {
		t.Errorf("credentials in a reference: %s", text)
	}
}

func TestIndexWithVariantsAndAnEntryOfUnknownType(t *testing.T) {
	on := func(variant string) v1.Descriptor {
		return v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "amd64", Variant: variant}}
	}
	index := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: static.NewLayer([]byte("text"), "application/vnd.example.unknown"), Descriptor: on("")},
		mutate.IndexAddendum{Add: imageOf("amd64", tarOf("v3.so"+gpu)), Descriptor: on("v3")},
		mutate.IndexAddendum{Add: imageOf("amd64", tarOf("plain.so"+gpu)), Descriptor: on("")})
	dir, s := filepath.Join(t.TempDir(), "img"), newScanner()
	check(must(layout.Write(dir, empty.Index)).AppendIndex(index))
	for platform, want := range map[string]string{"linux/amd64": "img: - plain.so", "linux/amd64/v3": "img: - v3.so"} {
		s.Platform = platform
		wantFiles(t, scanPath(t, s, dir), want)
	}
}
