//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// guard compares archscan.require(), with Python's start, to the command that it runs. Both repeat a scan.
func (b bench) guard() error {
	const name, mostRatio = "archscan.require()", 1.5
	if !b.wants(name) {
		return nil
	}
	// This is how `pip install --target` lays the module and the program out.
	site, err := os.MkdirTemp(b.dir, "python")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(site) }()
	const install = `cp -r python/archscan "$input" && mkdir "$input"/bin && cp "$archscan" "$input"/bin/archscan`
	if _, err := b.measure(install, site); err != nil {
		return err
	}
	const (
		settings = `export PYTHONPATH="$input" ARCHSCAN_CACHE_DIR="$input"/../repeat-cache; python="$dir"/torch-conda/bin/python; `
		require  = settings + `exec "$python" -c 'import archscan; archscan.require(gpu="a100", driver="580", no_policy=True)'`
		command  = settings + `exec "$archscan" check "$python" --gpu a100 --driver 580 --no-policy`
	)
	defer func() { _ = os.RemoveAll(filepath.Join(b.dir, "repeat-cache")) }()
	ours, theirs, err := b.alternate(require, command, site, site, false)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	ratio := ours.seconds / theirs.seconds
	table := newTable("\nFrom Python\tWith its start\tThe command\tRatio\tTarget")
	fmt.Fprintf(table, "%s\t%.3f s\t%.3f s\t%s\t%s: %s\n", name, ours.seconds, theirs.seconds, speed(ratio), speed(mostRatio), outcome(ratio <= mostRatio))
	return table.Flush()
}
