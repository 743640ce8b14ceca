package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

func init() { scriptCommands["serve-channel"] = serveChannel }

// serveChannel builds the folder linux-64 from the lines of channel.txt, NAME VERSION FIXTURE,
// and serves it under $SERVER/FAULT/.
func serveChannel(ts *testscript.TestScript, _ bool, _ []string) {
	folder, records := ts.MkAbs("linux-64"), map[string]any{}
	ts.Check(os.Mkdir(folder, 0o700))
	write := func(name string, data []byte) { ts.Check(os.WriteFile(filepath.Join(folder, name), data, 0o600)) }
	for line := range strings.Lines(strings.TrimSpace(ts.ReadFile("channel.txt"))) {
		fields := strings.Fields(line)
		name, version, library := fields[0], fields[1], ts.ReadFile(filepath.Join(ts.Getenv("FIXTURES"), fields[2]))
		data := packagetest.Conda(name, version, "0", nil,
			packagetest.Files{"lib/lib" + name + filepath.Ext(fields[2]): []byte(library)})
		file, hash := name+"-"+version+"-0.conda", fmt.Sprintf("%x", sha256.Sum256(data))
		records[file] = map[string]any{"name": name, "version": version, "build": "0", "size": len(data), "sha256": hash}
		write(file, data)
	}
	index, err := json.Marshal(map[string]any{"info": map[string]any{"subdir": "linux-64"}, "packages.conda": records})
	ts.Check(err)
	compressor, err := zstd.NewWriter(nil)
	ts.Check(err)
	write("repodata.json", index)
	write("repodata.json.zst", compressor.EncodeAll(index, nil))
	root := ts.MkAbs(".")
	server := fetchtest.New(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, name)) })
	ts.Defer(server.Close)
	ts.Setenv("SERVER", server.URL)
	ts.Setenv("HOST", strings.TrimPrefix(server.URL, "http://"))
	ts.Setenv("SECRET", fetchtest.Secret)
}
