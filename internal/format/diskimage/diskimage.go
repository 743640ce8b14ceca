// Package diskimage finds the squashfs in the files that wrap one: Apptainer and Singularity images, and AppImages.
package diskimage

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/archscan/archscan/internal/format/squashfs"
	"github.com/archscan/archscan/internal/text/hinted"
)

// Kind is a kind of image, worded for a message.
type Kind string

// The kinds. Unknown is named like an image, and does not start like one.
const (
	None        Kind = ""
	Apptainer   Kind = "an Apptainer image"
	Singularity Kind = "a Singularity image"
	Squashfs    Kind = "a squashfs image"
	AppImage    Kind = "an AppImage"
	Unknown     Kind = "a disk image"
)

// launcher is all that Singularity 2 puts before a file system. A SIF may start with it too.
const launcher = "#!/usr/bin/env run-singularity\n"

// lfsPointer starts what Git leaves in place of a large file.
const lfsPointer = "version https:"

// headSize is how much of a file Detect needs.
const headSize = 64

// Detect tells the kind of image from the first bytes of a file, and from its name where they may have been lost.
func Detect(name string, head []byte) Kind {
	has := func(offset int, magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	}
	hasZero := bytes.IndexByte(head[:min(len(head), headSize)], 0) >= 0 // as no text has
	extension := strings.ToLower(path.Ext(name))
	switch {
	case has(sifMagicOffset, sifMagic):
		return Apptainer
	case has(0, launcher) && hasZero:
		return Singularity
	case (has(0, squashfs.Magic) || has(0, squashfs.OldMagic)) && hasZero:
		return Squashfs
	case has(0, elfMagic) && (has(appImageMarkOffset, "AI") || extension == ".appimage"): // people wipe the mark, for QEMU's sake
		return AppImage
	case slices.Contains([]string{".simg", ".sqfs", ".sqsh", ".squashfs", ".appimage"}, extension) && !isText(head), // as Dockerfile.appimage is
		extension == ".ext3" && hasZero && !has(0, elfMagic),                                                 // mkfs.ext3 is a program
		extension == ".sif" && (hasZero || len(head) < headSize && !isShortText(head) || has(0, lfsPointer)): // other programs call their text files .sif
		return Unknown
	}
	return None
}

// isText is false for what a server or Git leaves in place of a file: a few words, an error page or a pointer.
// So it is for the launcher of an image that was cut.
func isText(head []byte) bool {
	const shortest = 24
	text := string(bytes.TrimSpace(head[:min(len(head), headSize)]))
	isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return len(text) >= shortest && !strings.ContainsFunc(text, isControl) &&
		text[0] != '<' && text[0] != '{' && !strings.HasPrefix(text, lfsPointer) && !strings.HasPrefix(text, launcher[:shortest])
}

// sandboxHint is the way round an image of Apptainer or Singularity that cannot be read.
const sandboxHint = "run `apptainer build --sandbox DIR IMAGE` and check DIR, or run archscan inside the image"

// Open opens the file system of an image. Its error says what the image is, if that is not a squashfs.
func Open(kind Kind, file *io.SectionReader) (*squashfs.Image, error) {
	inner, err := locate(kind, file)
	if err != nil {
		return nil, err
	}
	image, err := squashfs.Open(inner)
	if errors.Is(err, squashfs.ErrUnsupported) {
		return nil, hinted.Wrap(err, "build it with gzip, zstd, xz or lz4, or unpack it and check the folder")
	}
	return image, err
}

func locate(kind Kind, file *io.SectionReader) (*io.SectionReader, error) {
	switch kind {
	case Squashfs:
		return file, nil
	case Apptainer:
		return partitionOf(file)
	case AppImage:
		return payloadOf(file)
	case Singularity:
		if inner := from(file, int64(len(launcher))); startsWith(inner, squashfs.Magic) {
			return inner, nil
		}
		return nil, hinted.New("a Singularity image that is damaged or holds ext3, which archscan does not read", sandboxHint)
	}
	return nil, hinted.New("named like a disk image, but it is damaged or holds no squashfs",
		"fetch it again, or mount it and check the folder")
}

func from(file *io.SectionReader, start int64) *io.SectionReader {
	return io.NewSectionReader(file, start, file.Size()-start)
}

func startsWith(file io.ReaderAt, magic string) bool {
	head := make([]byte, len(magic))
	n, _ := file.ReadAt(head, 0) // what cannot be read is refused all the same
	return string(head[:n]) == magic
}

// isShortText asks for several lines, since a server's refusal may be one.
func isShortText(head []byte) bool {
	text := bytes.TrimSpace(head)
	return bytes.Contains(text, []byte("\n")) && !bytes.ContainsAny(text[:1], "<{") && !bytes.HasPrefix(text, []byte("#!"))
}
