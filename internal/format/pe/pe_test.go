package pe_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"testing"

	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/internal/format/elf"
	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/internal/format/pe"
	"github.com/archscan/archscan/internal/format/readers"
)

func scan(content io.Reader) (*gpucode.Binary, []gpucode.Module, error) {
	return pe.Format.ReadAll(content, gpucode.Options{Readers: readers.All, DLL: func(*dynamic.Facts) {}})
}

// A file and a stream give the same links, and a damaged table of exports is never taken for a shorter one.
func TestLinks(t *testing.T) {
	read := func(content io.Reader) (facts *dynamic.Facts) {
		_, _, _ = pe.Format.ReadAll(content, gpucode.Options{Readers: readers.All, DLL: func(f *dynamic.Facts) { facts = f }})
		return facts
	}
	module, library := fixture(t, "new.pyd"), fixture(t, "c10_new.dll")
	for _, data := range [][]byte{module, library} {
		if file, stream := read(asFile(data)), read(bytes.NewReader(data)); !reflect.DeepEqual(file, stream) {
			t.Errorf("file: %+v; stream: %+v", file, stream)
		}
	}
	importer, exporter := read(asFile(module)), read(asFile(library))
	var names []string
	for _, symbol := range importer.Imports {
		if exporter.Defines(symbol.Digest, "") {
			names = append(names, importer.NeedOf(symbol).Library+" "+symbol.Name)
		}
	}
	if got := fmt.Sprint(names); got != "[c10.dll added c10.dll always c10.dll moved]" || len(importer.Imports) != len(names) {
		t.Errorf("bound %s of %v", got, importer.Imports)
	}
	if read(asFile(bytes.Replace(library, []byte("always"), make([]byte, 6), 1))).HasExports() {
		t.Error("a table with a blank name was trusted")
	}
}

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../../testdata/dlls/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func asFile(data []byte) io.Reader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func Example() {
	file, err := os.Open("../../../testdata/shapes/windows.dll")
	if err != nil {
		panic(err)
	}
	defer file.Close()
	binary, modules, err := scan(file)
	if err != nil {
		panic(err)
	}
	fmt.Println(binary.CPU, binary.Needed)
	for _, module := range modules {
		fmt.Println(module.Section, module.Role)
	}
	// Output:
	// x86_64 [cudart64_12.dll]
	// .rdata embedded
	// .nv_fatb linked
}

func FuzzPE(f *testing.F) {
	dll, dllErr := os.ReadFile("../../../testdata/shapes/windows.dll")
	lib, libErr := os.ReadFile("../../../testdata/shapes/windows.lib")
	if dllErr != nil || libErr != nil {
		f.Fatal(dllErr, libErr)
	}
	f.Add(dll)
	f.Add(fixture(f, "new.pyd"))
	f.Add(fixture(f, "c10_new.dll"))
	if err := elf.WalkArchive(bytes.NewReader(lib), func(_ string, body io.Reader) error {
		object, err := io.ReadAll(body)
		f.Add(object)
		return err
	}); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		pe.Format.Is("", data)
		file, _, err := scan(asFile(data))
		streamed, _, streamErr := scan(bytes.NewReader(data))
		if (file == nil) == (err == nil) || (streamed == nil) == (streamErr == nil) {
			t.Fatalf("file: %v, %v; stream: %v, %v", file, err, streamed, streamErr)
		}
	})
}
