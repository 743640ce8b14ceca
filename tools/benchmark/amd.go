//go:build linux

package main

const (
	rocsparse = "debian/usr/lib/x86_64-linux-gnu/librocsparse.so.0.1"
	checkAMD  = `exec "$archscan" check "$input" --gpu gfx90a --no-cache --no-policy`
	// llvm-objdump writes each image beside its input, so it is given a link in a folder of its own.
	objdump = `out=$(mktemp -d -p "$dir") && ln -s "$input" "$out"/library &&
		"$dir"/llvm22/bin/llvm-objdump --offloading "$out"/library && rm -r "$out"`
)
