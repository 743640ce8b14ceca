// Package pe describes Windows programs, DLLs and objects for the search for device code, on any system.
package pe

import (
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/gpucode"
	"github.com/archscan/archscan/inventory"
)

var le = binary.LittleEndian

const (
	coffHeaderSize    = 20
	bigHeaderSize     = 56 // of an object built with /bigobj
	sectionHeaderSize = 40
	// maxHeaders bounds everything up to the end of the section table.
	maxHeaders = 16 << 20

	bigObjectID = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"
)

// is reports whether data starts like a PE file or a COFF object. It needs 64 bytes or more.
func is(_ string, data []byte) bool {
	if len(data) < 64 {
		return false
	}
	if bytes.HasPrefix(data, []byte("MZ")) {
		at := int64(le.Uint32(data[60:]))
		if at+4 <= int64(len(data)) {
			return string(data[at:at+4]) == "PE\x00\x00"
		}
		return at < 4096
	}
	// A plain object has no magic number: a known CPU, no optional header, and a first section named ".x".
	return isBigObject(data) || cpuName(le.Uint16(data)) != "" && le.Uint16(data[16:]) == 0 && data[coffHeaderSize] == '.'
}

func isBigObject(data []byte) bool {
	return len(data) >= bigHeaderSize && le.Uint32(data) == 0xffff0000 && string(data[12:28]) == bigObjectID
}

func cpuName(machine uint16) string {
	switch machine {
	case stdpe.IMAGE_FILE_MACHINE_AMD64:
		return "x86_64"
	case stdpe.IMAGE_FILE_MACHINE_ARM64:
		return "aarch64"
	case stdpe.IMAGE_FILE_MACHINE_I386:
		return "i686"
	}
	return ""
}

// headers is the start of a file, up to the end of its section table.
type headers struct {
	gpucode.Host
	imageBase uint64
	machine   uint16
	// word is the size of an address.
	word int
	// imports and exports are the addresses of those tables.
	imports, exports uint32
	exportsSize      int64
	// end is the least size of a file that is whole.
	end int64
}

var errCorruptHeader = errors.New("corrupt PE header")

// readHeaders parses the start of a file. start returns its first n bytes, or fails.
func readHeaders(start func(n int64) ([]byte, error)) (*headers, error) {
	data, err := start(64)
	if err != nil {
		return nil, err
	}
	h := new(headers)
	h.OS, h.Type = system, inventory.Object
	var at, count int64
	if isBigObject(data) {
		h.CPU, at, count = cpuName(le.Uint16(data[6:])), bigHeaderSize, int64(le.Uint32(data[44:]))
	} else if at, count, err = h.readCOFF(data, start); err != nil {
		return nil, err
	}
	if data, err = start(at + count*sectionHeaderSize); err != nil {
		return nil, err
	}
	for entry := range slices.Chunk(data[at:], sectionHeaderSize) {
		h.addSection(entry)
	}
	return h, nil
}

func (h *headers) addSection(entry []byte) {
	s := gpucode.Section{
		Name: strings.TrimRight(string(entry[:8]), "\x00"), Address: h.imageBase + uint64(le.Uint32(entry[12:])),
		Size: int64(le.Uint32(entry[16:])), Offset: int64(le.Uint32(entry[20:])), Windows: true,
	}
	if s.Offset == 0 || s.Size == 0 {
		return
	}
	h.end = max(h.end, s.End())
	// The file pads each section; the size in memory is the true one.
	if loaded := int64(le.Uint32(entry[8:])); h.Type != inventory.Object && loaded > 0 {
		s.Size = min(s.Size, loaded)
	}
	s.Data = le.Uint32(entry[36:])&(stdpe.IMAGE_SCN_CNT_CODE|stdpe.IMAGE_SCN_MEM_DISCARDABLE) == 0 && s.Name != ".pdata"
	if strings.HasPrefix(s.Name, "/") { // an object keeps a name of over eight characters at its far end
		s.Name, s.Unnamed = "", true
	}
	h.Sections = append(h.Sections, s)
}

// readCOFF reads the COFF header and the optional one, and returns where the section table is.
func (h *headers) readCOFF(data []byte, start func(int64) ([]byte, error)) (at, count int64, err error) {
	isImage := bytes.HasPrefix(data, []byte("MZ"))
	if isImage {
		at = int64(le.Uint32(data[60:])) + 4
	}
	if data, err = start(at + coffHeaderSize); err != nil {
		return 0, 0, err
	}
	if isImage && string(data[at-4:at]) != "PE\x00\x00" {
		return 0, 0, errCorruptHeader
	}
	coff := data[at:]
	h.machine = le.Uint16(coff)
	h.CPU = cpuName(h.machine)
	if h.CPU == "" {
		h.CPU = fmt.Sprintf("PE machine %#x", h.machine)
	}
	count, at = int64(le.Uint16(coff[2:])), at+coffHeaderSize
	optionalSize := int64(le.Uint16(coff[16:]))
	if !isImage {
		return at + optionalSize, count, nil
	}
	h.Type = inventory.Executable
	if le.Uint16(coff[18:])&stdpe.IMAGE_FILE_DLL != 0 {
		h.Type = inventory.Library
	}
	if data, err = start(at + optionalSize); err != nil {
		return 0, 0, err
	}
	const pe32, pe32Plus = 0x10b, 0x20b
	switch optional := data[at:]; {
	case len(optional) >= 128 && le.Uint16(optional) == pe32Plus:
		h.imageBase, h.word = le.Uint64(optional[24:]), 8
		h.readDirectories(optional[112:])
	case len(optional) >= 112 && le.Uint16(optional) == pe32:
		h.imageBase, h.word = uint64(le.Uint32(optional[28:])), 4
		h.readDirectories(optional[96:])
	}
	return at + optionalSize, count, nil
}

func (h *headers) readDirectories(data []byte) {
	h.exports, h.exportsSize, h.imports = le.Uint32(data), min(int64(le.Uint32(data[4:])), maxExportsSize), le.Uint32(data[8:])
}

// placeOf converts an address to a place in the file, or to -1. room is what its section has from there on.
func (h *headers) placeOf(address uint32) (offset, room int64) {
	for _, s := range h.Sections {
		if at := h.imageBase + uint64(address) - s.Address; at < uint64(s.Size) {
			return s.Offset + int64(at), s.Size - int64(at)
		}
	}
	return -1, 0
}
