//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// checkAgain has a cache, which the run that warms up fills.
	checkAgain = `ARCHSCAN_CACHE_DIR="$dir"/cache exec "$archscan" check "$input" --gpu a100 --driver 580 --no-policy`
	statAll    = `find "$input" -type f -printf %s`
)

// delayed makes each operation on a file take a millisecond longer, as on a network file system.
func delayed(command string) string {
	const calls = "openat,read,pread64,getdents64,newfstatat,fstat,statx,readlinkat"
	return `strace -f --seccomp-bpf -qq -o /dev/null -e trace=` + calls + ` -e inject=` + calls + `:delay_enter=1ms env ` + command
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
