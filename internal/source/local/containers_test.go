package local_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

func TestWhatAFileBesideAHealthyLibraryDoesToTheExitCode(t *testing.T) {
	g := newGenerator(t, 1)
	failing, text := packagetest.Files{"libk.so": read(t, testdata+"fixtures/sm120.so")}, packagetest.Files{"a": []byte("text")}
	zip, noise := g.packed(failing, ".zip"), packagetest.Noise(1, 2000)
	after := func(prefix string, data []byte) []byte { return slices.Concat([]byte(prefix), data) }
	zeros := func(n int) string { return string(make([]byte, n)) }
	comments := strings.Repeat("# comment\n", 200)
	debOf := func(suffix string, cut []byte) []byte {
		deb := packagetest.Deb(g.packed(packagetest.Files{"cut.tar": cut}, suffix))
		return bytes.Replace(deb, []byte("data.tar   "), fmt.Appendf(nil, "%-11s", "data"+suffix), 1)
	}
	for _, c := range []struct {
		name       string
		data       []byte
		isRecorded bool
		want       int
	}{
		{"model.pth.tar", after("\x80\x02", noise), false, 0},
		{"model.pth.tar.gz", packagetest.Compress(after("\x80\x02", noise), ".gz"), false, 0},
		{"Dockerfile.appimage", []byte("FROM debian\nRUN make appimage\n"), false, 0},
		{"nul.sh", []byte("#!/bin/sh\n" + comments + "printf 'a\x00b'\n" + comments), false, 0},
		{"table.fits.Z", []byte("\x1f\x9d\x90\x61\xc4\x04\x1c\x08"), false, 0},
		{"brain.img", after(zeros(2000), noise), false, 0},
		{"checked.deb", debOf(".tar.gz", g.packed(text, ".tar")[:600]), false, 0},
		{"unchecked.deb", debOf(".tar", g.packed(text, ".tar")[:600]), false, 2},
		{"code.deb", debOf(".tar.gz", g.packed(failing, ".tar")[:3000]), false, 2},
		{"nul-and-zip.sh", after("#!/bin/sh\n# \x00\n"+comments, zip), false, 1},
		{"k.py", after("#!/usr/bin/env python3\n"+comments, zip), false, 1},
		{"k.bat", after("@echo off\r\n"+comments, zip), false, 1},
		{"recorded.py", after("#!/usr/bin/env python3\n"+comments, zip), true, 1},
		{"recorded.bat", after("@echo off\r\n"+comments, zip), true, 1},
		{"array.dat", after(zeros(1024)+string(noise[:56])+"\x53\xef", noise), false, 0},
		{"k.jmod", after("JM\x01\x00", zip), true, 1},
		{"k.zip", after(zeros(20), slices.Concat(noise, zip)), true, 1},
		{"zip.tar.gz", packagetest.Compress(zip, ".gz"), true, 1},
		{"k.img", after(zeros(1080)+"\x53\xef", noise), true, 2},
		{"k.iso", after(zeros(32768)+"\x01CD001", noise), true, 2},
		{"k.tar.Z", after("\x1f\x9d\x90", noise), true, 2},
		{"k.tar.lzo", after("\x89LZO\x00\r\n\x1a\n", noise), true, 2},
		{"two.tar", slices.Concat(g.packed(text, ".tar"), g.packed(failing, ".tar")), true, 2},
		{"late.tar", after(zeros(1024), g.packed(failing, ".tar")), true, 2},
	} {
		files := packagetest.Files{"healthy/libok.so": read(t, testdata+"fixtures/mixed_tus.so"), "p/" + c.name: c.data}
		if c.isRecorded {
			sum := sha256.Sum256(c.data)
			files["healthy-1.dist-info/METADATA"] = []byte("Name: healthy\n") // or p would own all
			files["p-1.dist-info/METADATA"] = []byte("Name: p\n")
			files["p-1.dist-info/RECORD"] = fmt.Appendf(nil, "p/%s,sha256=%s,\n", c.name, base64.RawURLEncoding.EncodeToString(sum[:]))
		}
		inv := scanner.Path(t.Context(), g.folderOf(files))
		if code := judgeOnV100(t, inv).ExitCode(); code != c.want {
			t.Errorf("%s: exit code %d, want %d: %v", c.name, code, c.want, inv.Problems)
		}
	}
}
