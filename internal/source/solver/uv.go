package solver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/lazy"
)

// uv records the Python that it solved for as the lowest that the lock accepts.
var solvedPython = lazy.Regexp(`(?m)^requires-python = ">=(\d+\.\d+)`)

func (s *Solver) runUV(ctx context.Context, t tool, dir string, request wheelRequest) (*plan.Plan, error) {
	inputs, err := s.writeUVInputs(dir, request)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"pip", "compile"}, inputs,
		[]string{"--format", "pylock.toml", "--no-build", "--no-python-downloads", "--no-header", "--no-progress"})
	python := request.python
	if request.NoDeps {
		args = append(args, "--no-deps")
	}
	if s.options.Offline {
		args = append(args, "--offline")
	}
	if !python.IsZero() {
		// Without --system, uv would run the Python of a .venv in the working folder, which may be the one that is scanned.
		args = append(args, "--system", "--python-version", strings.TrimSuffix(python.Version.String()+"."+python.Patch, "."))
	}
	if python.FreeThreaded {
		args = append(args, "--python", python.String()) // uv needs to see such an interpreter.
	}
	if platform := s.options.Platform; platform.IsForeign() {
		system := map[string]string{"linux": fmt.Sprint("manylinux_2_", plan.AssumedGlibc), "win": "pc-windows-msvc",
			"osx": "apple-darwin"}[platform.OS]
		args = append(args, "--python-platform", platform.CPU+"-"+system)
	}
	out := s.run(ctx, t, s.uvVariables(request), args...)
	if out.err != nil {
		return nil, s.pipFailure(t, out)
	}
	if match := solvedPython().FindStringSubmatch(out.stdout); match != nil {
		solved, _ := plan.ParsePython(match[1])
		python = cmp.Or(python, solved)
	}
	p, err := plan.ParsePylock(plan.Source{Text: out.stdout}, plan.Selection{
		Platform: s.options.Platform, Python: python, LocalPython: s.LocalPython, LocalGlibc: s.LocalGlibc, CUDA: s.options.CUDA,
	})
	if err != nil {
		return nil, refusal("cannot read uv's answer: "+err.Error(), "try --solver pip")
	}
	version := ""
	if !python.IsZero() {
		version = python.String()
	}
	p.Notes = append(p.Notes, s.solvedBy(t, version))
	return p, nil
}

// writeUVInputs returns the arguments that name the files that it wrote.
func (s *Solver) writeUVInputs(dir string, request wheelRequest) (args []string, err error) {
	files := map[string]string{}
	add := func(option, name, text string) {
		files[name] = text
		args = append(args, option+filepath.Join(dir, name))
	}
	// uv passes over these in a requirements file, or refuses them.
	request.Options = slices.DeleteFunc(slices.Clone(request.Options), func(option string) bool {
		return option == "--pre" || isReleaseOption(option)
	})
	args = []string{filepath.Join(dir, "requirements.txt")}
	if slices.ContainsFunc(request.Requirements, func(req plan.Requirement) bool { return req.Index != "" }) {
		project, err := pinningProject(request.Requirements)
		if err != nil {
			return nil, err
		}
		add("", "pyproject.toml", project)
	}
	overrides := slices.Clone(request.Overrides)
	for _, name := range request.Without {
		overrides = append(overrides, name+" ; sys_platform == 'never'")
	}
	if len(overrides) > 0 {
		add("--override=", "overrides.txt", strings.Join(overrides, "\n"))
	}
	if len(request.installed) > 0 {
		// uv keeps the versions in its output file wherever it can.
		lock := "lock-version = '1.0'\ncreated-by = 'archscan'\n"
		for _, name := range slices.Sorted(maps.Keys(request.installed)) {
			lock += fmt.Sprintf("[[packages]]\nname = %q\nversion = %q\n", name, request.installed[name])
		}
		add("--output-file=", "pylock.toml", lock)
	}
	if s.standsInForPip() {
		for _, path := range s.options.Config.Pip().Constraints {
			args = append(args, "--constraint="+path)
		}
	}
	return args, writeRequest(dir, request.PipRequest, files)
}

// standsInForPip reports whether uv runs only because it is there. Then pip's settings should give the same answer.
func (s *Solver) standsInForPip() bool { return !slices.Contains(s.options.Tools, "uv") }

// pinningProject returns a pyproject.toml, which is the only place where uv can be told a package's index.
func pinningProject(requirements []plan.Requirement) (string, error) {
	type table = map[string]any
	var lines, addresses []string
	var indexes []table
	sources := table{}
	for _, req := range requirements {
		if req.Index == "" {
			continue
		}
		if !slices.Contains(addresses, req.Index) {
			indexes = append(indexes, table{"name": fmt.Sprint("pinned-", len(addresses)), "url": req.Index, "explicit": true})
			addresses = append(addresses, req.Index)
		}
		lines = append(lines, req.Line)
		sources[req.Name] = table{"index": fmt.Sprint("pinned-", slices.Index(addresses, req.Index))}
	}
	text, err := toml.Marshal(table{
		"project": table{"name": "archscan-request", "version": "0", "dependencies": lines},
		"tool":    table{"uv": table{"index": indexes, "sources": sources}},
	})
	return string(text), err
}

// uvVariables gives uv a request's settings. The user's own variables come first, as they do before a project's.
func (s *Solver) uvVariables(request wheelRequest) (env []string) {
	settings := map[string]string{}
	maps.Copy(settings, request.UVSettings)
	allowsAll := func(option string) bool { return option == "--pre" || strings.HasPrefix(option, "--all-releases") }
	if slices.ContainsFunc(request.Options, allowsAll) || s.standsInForPip() && s.options.Config.Pip().AllowsPrereleases {
		settings["prerelease"] = "allow"
	}
	for key, value := range settings {
		name := "UV_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		env = append(env, name+"="+cmp.Or(s.options.Getenv(name), value))
	}
	if len(request.Indexes) > 0 {
		env = append(env, "UV_INDEX="+strings.TrimSpace(s.options.Getenv("UV_INDEX")+" "+strings.Join(request.Indexes, " ")))
	}
	return env
}
