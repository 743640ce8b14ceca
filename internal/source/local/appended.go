package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/archscan/archscan/internal/format/archive"
	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/internal/format/payload"
	"github.com/archscan/archscan/internal/text/hinted"
)

var (
	errSelfExtracting = hinted.Wrap(archive.Unsupported("a self-extracting script, which archscan does not open"),
		"let it unpack or install itself, and check that folder")
	errUPX = hinted.Wrap(archive.Unsupported("packed with UPX, which archscan does not undo"), "run `upx -d` on a copy, and check that")
)

// IsScript reports whether a file starts with the name of its interpreter.
func IsScript(head []byte) bool { return hasMagic(head, "#!") }

// mayHavePayload leaves out a script that has been seen whole.
func mayHavePayload(name string, head []byte) bool {
	if !IsScript(head) && !isBatchFile(name, head) {
		return hasMagic(head, jmodMagic)
	}
	return len(head) >= HeadSize || bytes.IndexByte(head, 0) >= 0 || isMakeself(head)
}

// jmodMagic comes before the zip of a Java module.
const jmodMagic = "JM\x01\x00"

func isBatchFile(name string, head []byte) bool {
	return hasExtension(name, ".bat", ".cmd") || hasMagic(head, "@echo ", "@ECHO ")
}

func isMakeself(head []byte) bool {
	return bytes.Contains(head, []byte("\n# This script was generated using Makeself"))
}

// isShellScript is for the scripts that cut themselves in two. Other languages keep their bytecode behind such a line.
func isShellScript(head []byte) bool {
	line, _, _ := strings.Cut(string(head), "\n")
	for word := range strings.FieldsSeq(line) {
		if strings.HasSuffix(path.Base(word), "sh") {
			return true
		}
	}
	return false
}

// script reads what follows a script, as in a .pex, a JAR with a launcher or a self-extracting archive.
func (s *Scanner) script(ctx context.Context, at setting, name string, head []byte, content io.Reader) Entry {
	find := payload.BehindScript
	if !IsScript(head) {
		find = payload.BehindAnything
	}
	appended, err := find(content, startsContainer)
	isUnknown := errors.Is(err, payload.ErrUnknown)
	switch {
	case appended != nil:
		return s.appended(ctx, at, name, appended)
	case err != nil && !isUnknown:
		return unreadableArchive(name, err)
	case isMakeself(head), isUnknown && isShellScript(head):
		return unreadableArchive(name, errSelfExtracting)
	case promisesArchive(name, head), hasMagic(head, jmodMagic):
		return unreadableArchive(name, archive.ErrNotArchive)
	}
	return Entry{Path: name, Irrelevant: NoGPUCode}
}

func (s *Scanner) appended(ctx context.Context, at setting, name string, content io.Reader) Entry {
	head, content, err := Peek(content, HeadSize)
	if err != nil {
		return unreadableArchive(name, err)
	}
	at.isAppended = true
	return s.container(ctx, at, name, head, content)
}

// program is binary, and also reads the files that a library or a program carries.
func (s *Scanner) program(ctx context.Context, at setting, name string, kind contentKind, content io.Reader) Entry {
	if kind.format == nil || kind.format.Extent == nil {
		return s.binary(ctx, at, name, kind, content)
	}
	head, content, err := start(content, gpucode.ExtentHeadSize)
	if err != nil {
		return problemEntry(name, err)
	}
	extent := kind.format.Extent(head)
	switch {
	case extent.End == 0:
		return s.binary(ctx, at, name, kind, content)
	case isPackedByUPX(head):
		return problemEntry(name, errUPX)
	}
	// An AppImage of type 1 is an ISO image, with a program in the room for a boot loader.
	if extent.Runs && extent.End <= int64(isoImage.offset) {
		if head, content, err = start(content, fileSystemHeadSize); err != nil {
			return problemEntry(name, err)
		}
		if isoImage.matches(head) {
			return problemEntry(name, isoImage.refusal())
		}
	}
	content, size := measured(ctx, content)
	program := payload.NewProgram(content, extent, startsContainer)
	defer program.ShareMemory(ctx, s.windows)()
	entry := s.binary(ctx, at, name, kind, program.Code())
	if entry.Problem != "" {
		return entry
	}
	at.links = false // what is packed up is not loaded
	var carried Entry
	switch appended, bundle, err := program.Payload(); {
	case err != nil:
		return problemEntry(name, err)
	case appended != nil:
		carried = s.appended(ctx, at, name, appended)
	case bundle != nil:
		carried = s.newArchiveReader(at, name, true).read(ctx, bundle)
	default:
		return entry
	}
	return entry.withPayload(carried, size())
}

// isPackedByUPX looks for its mark behind the headers of an ELF file, or its first section in a PE file.
func isPackedByUPX(head []byte) bool {
	headers := head[:min(len(head), 1<<10)]
	return bytes.Contains(headers, []byte("UPX!")) || bytes.Contains(headers, []byte("UPX0\x00\x00\x00\x00"))
}

// withPayload joins a program and what it carries, which make a file of this size.
func (e Entry) withPayload(carried Entry, size int64) Entry {
	if e.Size = size; e.Binary.File != nil {
		e.Binary.File.Size = size
	}
	switch {
	case carried.Problem != "":
		return Entry{Path: e.Path, Problem: carried.Problem, Hint: carried.Hint}
	case carried.Archive == nil && carried.Binary != nil:
		carried.Path = "payload"
		e.Archive = &Tree{Entries: []Entry{carried}}
	case carried.holds(func(e *Entry) bool { return e.Binary != nil || e.Problem != "" }):
		e.Archive = carried.Archive
	}
	return e
}
