package remote

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestPassOfAnOldBuildDoesNotOutliveTheServersMistake(t *testing.T) {
	s := newSite(t)
	path := "ok/" + wheelName + s.hash(wheelName+".new")
	if got, _ := s.check(t, path); got != oldCode {
		t.Fatalf("the old build was not read by ranges: %s", got)
	}
	s.files.Store(wheelName, s.content(wheelName+".new"))
	if got, _ := s.check(t, path); got != newCode {
		t.Errorf("got %s", got)
	}
	s.Close()
	if got, _ := s.check(t, path); got != newCode {
		t.Errorf("with the server gone: %s", got)
	}
}

func TestRedirectToAnotherFileOfTheSameSizeAndDate(t *testing.T) {
	builds := map[bool][]byte{false: fixture(t, "sass_only.so"), true: fixture(t, "sm120.so")}
	for _, targets := range [][2]string{{"/old/k.so", "/new/k.so"}, {"/get?build=old", "/get?build=new"}} {
		var moved atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/k.so" {
				http.Redirect(w, r, targets[moved.Load()], http.StatusFound)
				return
			}
			padded := make([]byte, len(builds[false])+len(builds[true]))
			copy(padded, builds[strings.Contains(r.RequestURI, "new")])
			http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(padded))
		}))
		s := newSite(t)
		for _, want := range []string{"k.so[sm_70 sm_80]", "k.so[sm_120]"} {
			if got := summary(s.reader(false).URL(t.Context(), server.URL+"/k.so")); got != want {
				t.Errorf("%s: got %s, want %s", targets[moved.Load()], got, want)
			}
			moved.Store(1)
		}
		server.Close()
	}
}

func TestSignedRedirectIsCached(t *testing.T) {
	s := newSite(t)
	s.check(t, "redirect/"+wheelName)
	if got, requests := s.check(t, "redirect/"+wheelName); got != oldCode || requests != 2 {
		t.Errorf("%s after %d requests", got, requests)
	}
}
