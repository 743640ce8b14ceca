package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

func init() {
	programs["fake-solver"] = fakeSolver
	scriptCommands["serve-packages"] = servePackages
	scriptCommands["fake-solvers"] = fakeSolvers
	scriptCommands["expand"] = expandFile
	scriptCommands["keeps-secret"] = keepsSecret
}

// listedPackage is a package on the script's server.
type listedPackage struct {
	Kind, Name, Version, Build, File, SHA256 string
	Depends                                  []string
	Size                                     int
}

// servePackages builds and serves the packages in packages.txt, newest first, whose lines are
//
//	pip|conda NAME VERSION BUILD FIXTURE|FOLDER/|- DEPENDENCY...
//
// It sets $SERVER, $HOST, $SECRET and $SHA_NAME_VERSION, and writes a line to requests.log for each file that is served.
func servePackages(ts *testscript.TestScript, _ bool, _ []string) {
	files, log := map[string][]byte{}, ts.MkAbs("requests.log")
	var listed []listedPackage
	for line := range strings.Lines(strings.TrimSpace(ts.ReadFile("packages.txt"))) {
		fields := strings.Fields(line)
		pkg := listedPackage{Kind: fields[0], Name: fields[1], Version: fields[2], Build: fields[3], Depends: fields[5:]}
		content := packagetest.Files{pkg.Name + "/data.npy": packagetest.Noise(len(listed), 8000)}
		if strings.HasSuffix(fields[4], "/") {
			folder := os.DirFS(ts.MkAbs(fields[4]))
			ts.Check(fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					content[name], err = fs.ReadFile(folder, name)
				}
				return err
			}))
		} else if fields[4] != "-" {
			content["lib/lib"+pkg.Name+".so"] = []byte(ts.ReadFile(filepath.Join(ts.Getenv("FIXTURES"), fields[4])))
		}
		pkg.File = pkg.Name + "-" + pkg.Version + "-py3-none-any.whl"
		data := packagetest.Wheel(pkg.Name, pkg.Version, pkg.Depends, content)
		if pkg.Kind == "conda" {
			pkg.File = pkg.Name + "-" + pkg.Version + "-" + pkg.Build + ".conda"
			data = packagetest.Conda(pkg.Name, pkg.Version, pkg.Build, pkg.Depends, content)
		}
		files[pkg.File], pkg.Size, pkg.SHA256 = data, len(data), fmt.Sprintf("%x", sha256.Sum256(data))
		ts.Setenv("SHA_"+pkg.Name+"_"+strings.ReplaceAll(pkg.Version, ".", ""), pkg.SHA256)
		listed = append(listed, pkg)
	}
	server := fetchtest.New(func(name string) ([]byte, error) {
		appendLine(log, name)
		if data, ok := files[name]; ok {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
	ts.Defer(server.Close)
	index, err := json.Marshal(listed)
	ts.Check(err)
	ts.Setenv("FAKE_INDEX", string(index))
	ts.Setenv("FAKE_BASE", server.URL+"/ok")
	ts.Setenv("SERVER", server.URL)
	ts.Setenv("HOST", strings.TrimPrefix(server.URL, "http://"))
	ts.Setenv("SECRET", fetchtest.Secret)
}

func appendLine(path, line string) {
	if file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, line)
		_ = file.Close()
	}
}

// expandFile fills the script's variables into files.
func expandFile(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), ts.Getenv)), 0o600))
	}
}

// keepsSecret checks that the last command's output and the cache do not hold $SECRET.
func keepsSecret(ts *testscript.TestScript, _ bool, _ []string) {
	entries, _ := filepath.Glob(filepath.Join(ts.Getenv("ARCHSCAN_CACHE_DIR"), "*", "*"))
	for _, name := range append(entries, "stdout", "stderr") {
		if strings.Contains(ts.ReadFile(name), fetchtest.Secret) {
			ts.Fatalf("%s holds the secret", name)
		}
	}
}

// fakeSolvers leaves only archscan and the named fakes on PATH. They write what they are asked to solver.log.
func fakeSolvers(ts *testscript.TestScript, _ bool, names []string) {
	fake, err := exec.LookPath("fake-solver")
	ts.Check(err)
	bin := ts.MkAbs(".solvers")
	ts.Check(os.RemoveAll(bin))
	ts.Check(os.Mkdir(bin, 0o700))
	for _, name := range names {
		ts.Check(os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' %s \"$@\"\n", fake, name), 0o700))
	}
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+filepath.Dir(fake))
}

// fakeSolver answers as pip or micromamba would, from $FAKE_INDEX. It takes the newest package that fits, and never backtracks.
func fakeSolver() {
	var index []listedPackage
	_ = json.Unmarshal([]byte(os.Getenv("FAKE_INDEX")), &index)
	tool, args := os.Args[1], os.Args[2:]
	kind, specs := "conda", slices.Clone(args[slices.Index(args, "--json")+1:])
	for len(specs) > 0 && specs[0] == "-c" {
		specs = specs[2:]
	}
	var constraints []string
	var settings struct{ Without []string }
	if tool == "pip" {
		path := args[slices.Index(args, "-r")+1]
		read := func(path string) []string {
			data, _ := os.ReadFile(path)
			return strings.Split(strings.TrimSpace(string(data)), "\n")
		}
		kind, specs, constraints = "pip", read(path), read(filepath.Join(filepath.Dir(path), "constraints.txt"))
		args = append(args, specs...)
		_ = json.Unmarshal([]byte(read(filepath.Join(filepath.Dir(path), "settings.json"))[0]), &settings)
	}
	appendLine(filepath.Join(os.Getenv("WORK"), "solver.log"), fmt.Sprint(tool, " ", args,
		" CUDA=", os.Getenv("CONDA_OVERRIDE_CUDA"), " ARCH=", os.Getenv("CONDA_OVERRIDE_CUDA_ARCH")))
	specs = slices.DeleteFunc(specs, func(spec string) bool { return strings.HasPrefix(spec, "-") })
	index = slices.DeleteFunc(index, func(pkg listedPackage) bool { return pkg.Kind != kind })
	for i, spec := range specs {
		if _, withoutChannel, named := strings.Cut(spec, "::"); named {
			specs[i] = withoutChannel
		}
	}
	if args[0] == "search" {
		specs[0] = strings.ReplaceAll(strings.Replace(specs[0], " ==", "==", 1), " ", "=")
		found := slices.DeleteFunc(index, func(pkg listedPackage) bool { return !slices.ContainsFunc(specs, pkg.matches) })
		fakeReply(map[string]any{"result": map[string]any{"pkgs": fakeRecords(found)}})
		return
	}
	var chosen []listedPackage
	for i := 0; i < len(specs); i++ {
		name := specName(specs[i])
		if slices.Contains(settings.Without, name) || slices.ContainsFunc(chosen, func(pkg listedPackage) bool { return pkg.Name == name }) {
			continue
		}
		best := slices.IndexFunc(index, func(pkg listedPackage) bool {
			return pkg.Name == name && !slices.ContainsFunc(slices.Concat(specs, constraints), func(spec string) bool { return specName(spec) == name && !pkg.matches(spec) })
		})
		if best < 0 && tool == "pip" {
			if strings.HasPrefix(name, "source") { // It stands for a package that has no wheel.
				fmt.Fprintf(os.Stderr, "ERROR: Could not find a version that satisfies the requirement %s (from versions: none)\n", name)
			}
			fmt.Fprintf(os.Stderr, "Looking in %s\nERROR: No matching distribution found for %s\n", os.Getenv("PIP_INDEX_URL"), specs[i])
			os.Exit(1)
		} else if best < 0 {
			fakeReply(map[string]any{"success": false, "log_history": []any{map[string]string{"level": "error",
				"message": "Could not solve for environment specs\n    └─ " + specs[i] + " does not exist"}}})
			os.Exit(1)
		}
		chosen, specs = append(chosen, index[best]), append(specs, index[best].Depends...)
	}
	if tool == "pip" {
		fakeReply(map[string]any{"pip_version": "26.2", "install": fakeRecords(chosen)})
	} else {
		fakeReply(map[string]any{"success": true, "actions": map[string]any{"LINK": fakeRecords(chosen)}})
	}
}

func specName(spec string) string { return spec[:strings.IndexAny(spec+"=", "=!<")] }

// matches knows NAME, NAME==V, NAME=V=BUILD, NAME<MAJOR and NAME!=V,!=V.
func (p listedPackage) matches(spec string) bool {
	rest, named := strings.CutPrefix(spec, p.Name)
	if bound, below := strings.CutPrefix(rest, "<"); below {
		version, _ := strconv.ParseFloat(p.Version, 64)
		limit, _ := strconv.ParseFloat(bound, 64)
		return named && version < limit
	} else if strings.HasPrefix(rest, "!") {
		return named && !slices.Contains(strings.Split(rest, ","), "!="+p.Version)
	}
	return named && slices.Contains([]string{"", p.Version, p.Version + "=" + p.Build}, strings.TrimLeft(rest, "="))
}

// fakeRecords has the keys of both tools' reports.
func fakeRecords(packages []listedPackage) (records []any) {
	for _, p := range packages {
		address := os.Getenv("FAKE_BASE") + "/" + p.File
		records = append(records, map[string]any{
			"name": p.Name, "version": p.Version, "build": p.Build, "url": address, "sha256": p.SHA256, "size": p.Size, "depends": p.Depends,
			"metadata":      map[string]any{"name": p.Name, "version": p.Version, "requires_dist": p.Depends},
			"download_info": map[string]any{"url": address, "archive_info": map[string]any{"hashes": map[string]string{"sha256": p.SHA256}}},
		})
	}
	return records
}

func fakeReply(reply any) { _ = json.NewEncoder(os.Stdout).Encode(reply) }
