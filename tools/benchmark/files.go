//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/archscan/archscan/internal/text/words"
)

const (
	// An environment is scanned again with the cache that the run to warm up has filled.
	scanAgain = `env ARCHSCAN_CACHE_DIR="$dir"/cache "$archscan" check "$input" --gpu a100 --driver 580 --no-policy`
	scanFirst = scanAgain + " --no-cache"
	statAll   = `find "$input" -type f -printf %s`

	fileCalls = "openat,read,pread64,getdents64,newfstatat,fstat,statx,readlinkat"
	trace     = "strace -f --seccomp-bpf -qq -o /dev/null -e trace=" + fileCalls + " "
	// delay makes each operation on a file take a millisecond longer, as on a network file system.
	delay = "-e inject=" + fileCalls + ":delay_enter=1ms "
)

// repeat measures a scan of the stock environment that finds every file in the cache.
func (b bench) repeat() error {
	const name, mostRatio, mostMemory = "stock environment, again", 1.5, 64e6
	if !b.wants(name) {
		return nil
	}
	input := filepath.Join(b.dir, "torch-conda")
	ours, theirs, err := b.alternate("exec "+scanAgain, "exec "+statAll, input, input, false)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	ratio := ours.seconds / theirs.seconds
	table := newTable("\nCase\tarchscan\tfind\tRatio\tMemory\tTarget")
	fmt.Fprintf(table, "%s\t%.3f s\t%.3f s\t%s\t%s\t%s, %s: %s\n", name, ours.seconds, theirs.seconds, speed(ratio),
		words.Bytes(ours.memory), speed(mostRatio), words.Bytes(mostMemory), outcome(ratio <= mostRatio && ours.memory <= mostMemory))
	return table.Flush()
}

// latency scans the stock environment on a slow file system. Each case runs once, since its time is set by the waiting.
func (b bench) latency() error {
	if !b.wants("latency") {
		return nil
	}
	input := filepath.Join(b.dir, "torch-conda")
	if _, err := b.measure(scanAgain, input); err != nil { // fills the cache
		return err
	}
	table := newTable("\nLatency of 1 ms\tDelayed\tTraced with no delay")
	for _, c := range []struct{ name, command string }{{"first scan", scanFirst}, {"again", scanAgain}, {"find", statAll}} {
		delayed, delayedErr := b.measure(trace+delay+c.command, input)
		traced, tracedErr := b.measure(trace+c.command, input)
		if err := errors.Join(delayedErr, tracedErr); err != nil {
			return fmt.Errorf("latency, %s: %w", c.name, err)
		}
		fmt.Fprintf(table, "%s\t%.1f s\t%.1f s\n", c.name, delayed.seconds, traced.seconds)
	}
	return table.Flush()
}

// makeChain writes a conda environment in which each package has GPU code and needs the one before it.
func makeChain(root string, packages int) error {
	library, err := os.ReadFile("testdata/fixtures/sass_only.so")
	err = errors.Join(err, os.MkdirAll(filepath.Join(root, "lib"), 0o755), os.MkdirAll(filepath.Join(root, "conda-meta"), 0o755))
	for p := 0; p < packages && err == nil; p++ {
		const record = `{"name": "p%d", "version": "1", "build": "0", "depends": ["p%d"], "files": ["lib/libp%[1]d.so"]}`
		err = errors.Join(os.WriteFile(filepath.Join(root, "lib", fmt.Sprint("libp", p, ".so")), library, 0o644),
			os.WriteFile(filepath.Join(root, "conda-meta", fmt.Sprint(p, ".json")), fmt.Appendf(nil, record, p, p-1), 0o644))
	}
	return err
}

// makeLinks writes a folder of links, each to another folder outside it.
func makeLinks(root string, links int) error {
	err := os.MkdirAll(root, 0o755)
	for i := 0; i < links && err == nil; i++ {
		target := filepath.Join(root+"-targets", fmt.Sprint(i))
		err = errors.Join(os.MkdirAll(target, 0o755), os.WriteFile(filepath.Join(target, "a.py"), []byte("# nothing\n"), 0o644),
			os.Symlink(target, filepath.Join(root, fmt.Sprint(i))))
	}
	return err
}
