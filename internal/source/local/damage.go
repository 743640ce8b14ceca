package local

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
)

var errEmpty = errors.New("the file is empty")

// damage returns an error for a file of no known kind whose name promises code. Passing over it
// would turn a damaged library into one with no GPU code.
func damage(name string, head []byte) error {
	isLibrary := NamedLikeLibrary(name)
	switch {
	case !isLibrary && !namedLikeOtherCode(name), isForeignBinary(head), isCompilerIR(head), isAppleSidecar(name):
		return nil
	case isLFSPointer(head), isLibrary && len(head) == 0:
		return unrecognised(head)
	case isLibrary && !standsForLibrary(head):
		return errors.New("truncated or corrupt: named like a library, but it does not start like one")
	case !isLibrary && lostItsStart(name, head):
		return errors.New("truncated or corrupt: named like compiled code, but its start is damaged")
	}
	return nil
}

var linkerScriptStart = lazy.Regexp(`^\s*(/\*|#|[A-Z_]+\s*\()`)

// standsForLibrary recognises the texts that are rightly named like a library: a linker script, a manual page such as
// ld.so.8, and bare paths, as in a link that a zip stores as a file.
func standsForLibrary(head []byte) bool {
	if bytes.ContainsFunc(head, isControl) || isErrorPage(head) {
		return false
	}
	arePaths := !bytes.ContainsAny(head, " \t") && bytes.ContainsAny(head, "./")
	return arePaths || hasMagic(head, `.\"`, `'\"`, ".TH ", ".so ") || linkerScriptStart().Match(head)
}

// isErrorPage recognises what a server sends in place of a file, as HTML, XML or JSON.
func isErrorPage(head []byte) bool { return hasMagic(bytes.TrimSpace(head), "<", "{") }

// lostItsStart recognises zeros, and a known format with another first byte.
func lostItsStart(name string, head []byte) bool {
	if len(head) == 0 {
		return false
	}
	isPTX := extensionOf(name) == ".ptx" && bytes.Contains(head, []byte("\n.target sm_"))
	return isPTX || isBlank(head) || hasMagic(head[1:], "<arch>\n", "ELF\x02")
}

func isControl(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }

func isLFSPointer(head []byte) bool {
	return bytes.HasPrefix(head, []byte("version https:")) && bytes.Contains(head, []byte("\noid sha256:"))
}

// isAppleSidecar recognises the file in which macOS keeps another file's attributes.
func isAppleSidecar(name string) bool { return strings.HasPrefix(path.Base(name), "._") }

// isForeignBinary recognises Mach-O, WebAssembly and AIX's XCOFF, which hold no CUDA code that can run today.
func isForeignBinary(head []byte) bool {
	return hasMagic(head, "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "\x01\xdf", "\x01\xf7")
}

// isCompilerIR recognises bare LTO IR and LLVM bitcode, which some packages name .fatbin.
func isCompilerIR(head []byte) bool {
	return hasMagic(head, "\xed\x43\x4e\x7f", "BC\xc0\xde")
}

func hasMagic(head []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// sealedFormat is a kind of file that can hold libraries, and that archscan does not open.
type sealedFormat struct {
	offset int
	magic  string
	// what it is, and the way round.
	what, way string
}

const (
	engineWay = "an engine runs on the kind of GPU that built it; try it there, and waive it with --ignore"
	mountWay  = "mount it and check the folder"
	unpackWay = "unpack it and check the folder"
)

var sealedFormats = []sealedFormat{
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", unpackWay},
	{0, "Rar!\x1a\x07", "a RAR archive", unpackWay},
	{0, "MSCF\x00\x00\x00\x00", "a cabinet archive", unpackWay},
	{0, "LZIP\x01", "a file under lzip", unpackWay},
	{0, archive.CompressMagic + "\x90", "a file under compress (.Z)", unpackWay},
	{0, archive.CompressMagic + "\x8c", "a file under compress (.Z)", unpackWay}, // with codes of 12 bits, not 16
	{0, "\x89LZO\x00\r\n\x1a\n", "a file under lzop", unpackWay},
	{0, "ftrt\x00", "a TensorRT engine", engineWay},
	{0, "ptrt\x00", "a TensorRT engine", engineWay},
	{4, `{"description": "Ultralytics`, "a TensorRT engine", engineWay},
}

// sealed returns the format that a file starts like, or nil.
func sealed(head []byte) *sealedFormat {
	for i := range sealedFormats {
		if sealedFormats[i].matches(head) {
			return &sealedFormats[i]
		}
	}
	return nil
}

func (f *sealedFormat) matches(head []byte) bool {
	return len(head) > f.offset && hasMagic(head[f.offset:], f.magic)
}

// File systems leave room for a boot loader, so their marks lie past HeadSize.
var (
	isoImage = sealedFormat{32769, "CD001", "an ISO image", mountWay}
	extImage = sealedFormat{1080, "\x53\xef", "an ext file system", mountWay}
)

const fileSystemHeadSize = 33 << 10

// sealedFileSystem is sealed for fileSystemHeadSize bytes.
func sealedFileSystem(head []byte) *sealedFormat {
	switch {
	case isoImage.matches(head):
		return &isoImage
	case extImage.matches(head) && isBlank(head[:HeadSize]) && hasExtBlockSize(head): // two bytes can occur by chance
		return &extImage
	}
	return nil
}

// hasExtBlockSize looks at the power of two by which a block exceeds 1 KiB.
func hasExtBlockSize(head []byte) bool {
	const offset, largest = 1048, 6
	return binary.LittleEndian.Uint32(head[offset:]) <= largest
}

// mayBeFileSystem is true where the room for a boot loader is empty.
func mayBeFileSystem(head []byte) bool { return len(head) >= HeadSize && isBlank(head) }

func isBlank(head []byte) bool { return len(bytes.TrimLeft(head, "\x00")) == 0 }

func (f *sealedFormat) refusal() error {
	return hinted.Wrap(archive.Unsupported(f.what+", which archscan does not open"), f.way)
}

func unrecognised(head []byte) error {
	switch {
	case len(head) == 0:
		return errEmpty
	case isLFSPointer(head):
		return hinted.New("a Git LFS pointer, not the file itself", "run `git lfs pull`")
	case IsScript(head):
		return hinted.New("a script, which archscan does not run", "name the program that it starts, or that program's folder")
	case isCompilerIR(head):
		return hinted.New("compiler IR, which must be linked before it can run",
			"check the library or program that is linked from it")
	case isForeignBinary(head):
		return hinted.New("a macOS, AIX or WebAssembly binary", "check the Linux or Windows build")
	}
	return hinted.New("not a library, package, environment or other known kind of input",
		"see `archscan check --help` for what it reads")
}
