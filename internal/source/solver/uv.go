package solver

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
)

// uv records the Python that it solved for as the lowest that the lock accepts.
var solvedPython = lazy.Regexp(`(?m)^requires-python = ">=(\d+\.\d+)`)

func (s *Solver) runUV(ctx context.Context, t tool, dir string, request plan.PipRequest, python arch.Version) (*plan.Plan, error) {
	args := []string{"pip", "compile", filepath.Join(dir, "requirements.txt"), "--format", "pylock.toml", "--no-build",
		"--no-python-downloads", "--no-header", "--no-progress"}
	if request.NoDeps {
		args = append(args, "--no-deps")
	}
	if s.options.Offline {
		args = append(args, "--offline")
	}
	if !python.IsZero() {
		args = append(args, "--python-version", python.String())
	}
	if platform := s.options.Platform; platform.IsForeign() {
		system := map[string]string{"linux": "manylinux_2_" + assumedGlibc, "win": "pc-windows-msvc", "osx": "apple-darwin"}[platform.OS]
		args = append(args, "--python-platform", platform.CPU+"-"+system)
	}
	if len(request.Without) > 0 {
		const never = " ; sys_platform == 'never'\n"
		if err := writeFiles(dir, map[string]string{"overrides.txt": strings.Join(request.Without, never) + never}); err != nil {
			return nil, err
		}
		args = append(args, "--override", filepath.Join(dir, "overrides.txt"))
	}
	out := s.run(ctx, t, nil, args...)
	if out.err != nil {
		return nil, s.pipFailure(t, out)
	}
	if match := solvedPython().FindStringSubmatch(out.stdout); match != nil {
		solved, _ := arch.ParseVersion(match[1])
		python = cmp.Or(python, solved)
	}
	p, err := plan.ParsePylock(out.stdout, ".", plan.Selection{Platform: s.options.Platform, Python: python, LocalPython: s.LocalPython})
	if err != nil {
		return nil, hinted.Wrap(&Error{Message: "cannot read uv's answer: " + err.Error()}, "try --solver pip")
	}
	version := ""
	if !python.IsZero() {
		version = python.String()
	}
	p.Notes = append(p.Notes, s.solvedBy(t, version))
	return p, nil
}
