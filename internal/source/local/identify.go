package local

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
	"unicode"

	"github.com/archscan/archscan/archive"
	"github.com/archscan/archscan/elf"
	"github.com/archscan/archscan/fatbin"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/offload"
	"github.com/archscan/archscan/pe"
)

// contentKind is what the first bytes of a file say that it is.
type contentKind int

const (
	otherContent contentKind = iota
	elfContent
	peContent
	staticContent
	deviceContent // a bare fatbin or cubin
	ptxContent
	amdContent // a bare bundle or code object
	packContent
	sideContent // known by its name, and never read
	archiveContent
)

// HeadSize is how much of a member is read to tell whether it can hold GPU code.
const HeadSize = archive.HeadSize

func identify(name string, head []byte) contentKind {
	switch {
	case isSideFile(name):
		return sideContent
	case offload.Is(head):
		return amdContent
	case offload.IsPack(head):
		return packContent
	case fatbin.IsCubin(head), fatbin.IsContainer(head):
		return deviceContent
	case elf.Is(head):
		return elfContent
	case elf.IsArchive(head):
		return staticContent
	case pe.Is(head):
		return peContent
	case archive.Detect(head) != archive.None:
		return archiveContent
	case fatbin.IsPTX(head), strings.HasSuffix(name, ".ptx") && len(head) >= HeadSize && head[0] == '/':
		// The second test lets in PTX whose opening comment is longer than head.
		return ptxContent
	}
	return otherContent
}

// IsBinary reports whether a member that starts with these HeadSize bytes can hold GPU code.
func IsBinary(name string, head []byte) bool {
	kind := identify(name, head)
	return kind != otherContent && kind != archiveContent
}

// NamedLikeLibrary reports whether a name promises a shared library or device code.
func NamedLikeLibrary(name string) bool {
	name = strings.ToLower(path.Base(name))
	switch path.Ext(name) {
	case ".so", ".dll", ".pyd", ".cubin", ".fatbin", ".hsaco", ".kpack":
		return true
	}
	_, version, found := strings.Cut(name, ".so.")
	return found && strings.Trim(version, "0123456789.") == ""
}

// damagedLibrary returns an error for a file of no known kind whose name promises a library. Passing
// over it would turn a damaged library into one with no GPU code.
func damagedLibrary(name string, head []byte) error {
	if !NamedLikeLibrary(name) || isForeignBinary(head) || isCompilerIR(head) || strings.HasPrefix(path.Base(name), "._") {
		return nil
	}
	// Linker scripts, and links that a zip stores as files, are text. A server's error page is too.
	if len(head) >= len("a.so") && head[0] != '<' && head[0] != '{' && !bytes.ContainsFunc(head, isControl) && !isLFSPointer(head) {
		return nil
	}
	if len(head) == 0 || isLFSPointer(head) {
		return unrecognised(head)
	}
	return errors.New("truncated or corrupt: named like a library, but it does not start like one")
}

func isControl(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }

func isLFSPointer(head []byte) bool {
	return bytes.HasPrefix(head, []byte("version https:")) && bytes.Contains(head, []byte("\noid sha256:"))
}

// isForeignBinary recognises Mach-O and WebAssembly, which hold no CUDA code that can run today.
func isForeignBinary(head []byte) bool {
	for _, magic := range []string{"\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

// isCompilerIR recognises bare LTO IR and LLVM bitcode, which some packages name .fatbin.
func isCompilerIR(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xed\x43\x4e\x7f")) || bytes.HasPrefix(head, []byte("BC\xc0\xde"))
}

var errEmpty = errors.New("the file is empty")

func unrecognised(head []byte) error {
	switch {
	case len(head) == 0:
		return errEmpty
	case isLFSPointer(head):
		return hinted.New("a Git LFS pointer, not the file itself", "run `git lfs pull`")
	case isCompilerIR(head):
		return hinted.New("compiler IR, which must be linked before it can run", "check the library or program that is linked from it")
	case isForeignBinary(head):
		return hinted.New("a macOS or WebAssembly binary", "check the Linux or Windows build")
	}
	return hinted.New("not a library, package, environment or other known kind of input", "see `archscan check --help` for what it reads")
}

// Peek returns the first n bytes of r, or all that it has, and a reader of the whole.
func Peek(r io.Reader, n int) (head []byte, whole io.Reader, err error) {
	if head, err = io.ReadAll(io.LimitReader(r, int64(n))); err != nil {
		return nil, nil, err
	}
	return head, io.MultiReader(bytes.NewReader(head), r), nil
}
