//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/archscan/archscan/internal/text/words"
)

const (
	// An environment is scanned again with the cache that the run to warm up has filled.
	scanAgain = `env ARCHSCAN_CACHE_DIR="$dir"/cache "$archscan" check "$input" --gpu a100 --driver 580 --no-policy`
	scanFirst = scanAgain + " --no-cache"
	statAll   = `find "$input" -type f -printf %s`

	// delay makes each operation on a file take a millisecond longer, as on a network file system.
	fileCalls = "openat,read,pread64,getdents64,newfstatat,fstat,statx,readlinkat"
	delay     = "strace -f --seccomp-bpf -qq -o /dev/null -e trace=" + fileCalls + " -e inject=" + fileCalls + ":delay_enter=1ms "
)

// repeat measures the scans of the stock environment that depend on the file system more than on the CPU.
func (b bench) repeat() error {
	const mostRatio, mostMemory = 1.5, 64e6
	table := newTable("\nCase\tarchscan\tfind\tRatio\tMemory\tTarget")
	input := filepath.Join(b.dir, "torch-conda")
	for _, c := range []struct{ name, prefix, command string }{
		{"stock environment, again", "", scanAgain},
		{"latency of 1 ms, first time", delay, scanFirst},
		{"latency of 1 ms, repeated", delay, scanAgain},
	} {
		if !b.wants(c.name) {
			continue
		}
		ours, theirs, err := b.alternate("exec "+c.prefix+c.command, "exec "+c.prefix+statAll, input, input, false)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ratio, target := ours.seconds/theirs.seconds, ""
		if c.prefix == "" {
			target = fmt.Sprintf("%s, %s: met", speed(mostRatio), words.Bytes(mostMemory))
			if ratio > mostRatio || ours.memory > mostMemory {
				target = strings.Replace(target, "met", "MISSED", 1)
			}
		}
		fmt.Fprintf(table, "%s\t%.3f s\t%.3f s\t%s\t%s\t%s\n",
			c.name, ours.seconds, theirs.seconds, speed(ratio), words.Bytes(ours.memory), target)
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
