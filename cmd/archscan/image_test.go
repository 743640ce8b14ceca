package main

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
)

func init() {
	scriptCommands["image"] = buildImage
	scriptCommands["registry"] = startRegistry
	scriptCommands["serve-folder"] = serveFolder
}

// serveFolder serves the script's own files as $SERVER/FAULT/NAME.
func serveFolder(ts *testscript.TestScript, _ bool, _ []string) {
	dir := os.DirFS(ts.MkAbs("."))
	server := fetchtest.New(func(name string) ([]byte, error) { return fs.ReadFile(dir, name) })
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
}

// startRegistry serves a real registry on loopback as $REGISTRY. Pulls from the repository "private"
// are refused, and those from "tampered" get other bytes in place of each layer.
func startRegistry(ts *testscript.TestScript, _ bool, _ []string) {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch pulled := r.Method == http.MethodGet; {
		case pulled && strings.HasPrefix(r.URL.Path, "/v2/private/"):
			w.WriteHeader(http.StatusUnauthorized)
		case pulled && strings.HasPrefix(r.URL.Path, "/v2/tampered/blobs/"):
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, r)
			body := answer.Body.Bytes()
			if body[0] != '{' {
				body[len(body)/2]++
			}
			_, _ = w.Write(body) // the client reports a failure
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("REGISTRY", server.Listener.Addr().String())
}

// buildImage makes a linux/amd64 image with a layer for each folder: image push|save|layout TARGET FOLDER...
func buildImage(ts *testscript.TestScript, _ bool, args []string) {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64"})
	ts.Check(err)
	for _, dir := range args[2:] {
		var content bytes.Buffer
		w := tar.NewWriter(&content)
		ts.Check(w.AddFS(os.DirFS(ts.MkAbs(dir))))
		ts.Check(w.Close())
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil })
		ts.Check(err)
		image, err = mutate.AppendLayers(image, layer)
		ts.Check(err)
	}
	tag, err := name.NewTag(path.Join(ts.Getenv("REGISTRY"), args[1]))
	ts.Check(err)
	switch args[0] {
	case "push":
		ts.Check(remote.Write(tag, image))
	case "save":
		ts.Check(tarball.WriteToFile(ts.MkAbs(args[1]), tag, image))
	default:
		dir, err := layout.Write(ts.MkAbs(args[1]), empty.Index)
		ts.Check(err)
		ts.Check(dir.AppendImage(image))
	}
}
