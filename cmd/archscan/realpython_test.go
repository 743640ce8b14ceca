//go:build differential || installers

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
	"github.com/archscan/archscan/internal/source/solver/indextest"
)

type realPython struct{ Executable, Version, Pip string }

func describePython(t *testing.T) (python realPython) {
	const program = `import json, os, pip, sys
version = "%d.%d" % sys.version_info[:2]
print(json.dumps({"Executable": os.path.realpath(sys.executable), "Version": version, "Pip": pip.__path__[0]}))`
	out, err := exec.Command("python3", "-c", program).Output()
	if err == nil {
		err = json.Unmarshal(out, &python)
	}
	if err == nil {
		alone := t.TempDir()
		err = os.Symlink(python.Pip, filepath.Join(alone, "pip"))
		python.Pip = alone
	}
	if err != nil {
		t.Fatal(err)
	}
	return python
}

// publish adds python and pip to the channel.
func (python realPython) publish(server *indextest.Server) {
	site := "lib/python" + python.Version + "/site-packages/"
	// The channel's Python is this machine's, which takes the environment for a venv.
	launcher := fmt.Appendf(nil, "#!/bin/bash\nexec -a \"$0\" %q \"$@\"\n", python.Executable)
	server.AddConda(indextest.Package{Name: "python", Version: python.Version + ".0", Build: "h0_0_cpython", Files: packagetest.Files{
		"bin/python": launcher, "bin/python" + python.Version: launcher, "pyvenv.cfg": []byte("home = " + filepath.Dir(python.Executable) + "\n"),
	}})
	server.AddConda(indextest.Package{Name: "pip", Version: "26.0", Files: packagetest.Files{site + "pip.pth": []byte(python.Pip + "\n")}})
}
