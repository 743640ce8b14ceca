package gpucode

import (
	"errors"
	"io"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/format/dynamic"
	"github.com/archscan/archscan/internal/format/excerpt"
	"github.com/archscan/archscan/inventory"
)

// Reader is all that is known of one vendor's containers.
type Reader struct {
	Vendor arch.Vendor
	// Formats are the vendor's own kinds of file.
	Formats []Format
	// Signatures are the starts of what its finder is offered. Each has from 3 to SignatureSize bytes.
	Signatures []string
	// Wants picks the sections that are searched although they hold no ordinary data.
	Wants func(*Host, Section) bool
	// Landmarks are the records that its finder asks of Host.Records.
	Landmarks []excerpt.Landmark
	// NamesOnRequest is set if kernel names cost so much that modules have them only where Options ask.
	NamesOnRequest bool
	// NewFinder starts on a file.
	NewFinder func(*Search) Finder
}

// Finder gathers one vendor's modules in one file.
type Finder interface {
	// Offer reads what starts at the search's cursor with one of the reader's signatures, and moves past it.
	// It leaves the cursor where it is if the signature starts no module.
	Offer(signature string)
	// Place sorts out the finds once the search is over and its Host is known, and gives the modules to Options.Take.
	// It fails if one that will be loaded is damaged. In a data section, what is not a sound module is just data.
	Place() (Code, error)
	// Close returns once the finder no longer reads the file.
	Close()
}

// Format is a kind of file that can hold GPU code.
type Format struct {
	// Is looks at the name of a file and its first bytes.
	Is func(name string, head []byte) bool
	// Read seeks if content is an *io.SectionReader, and otherwise makes one forward pass.
	Read func(content io.Reader, options Options) (*Binary, error)
	// Extent, if set, looks at the first ExtentHeadSize bytes. It gives zeros for a file to which nothing is ever appended.
	Extent func(head []byte) Extent
	// OS is set for the format of a system's libraries and programs.
	OS string
	// Linkable is set if such a file counts as a member of a static archive.
	Linkable bool
}

// ExtentHeadSize is enough for the headers of a library or a program.
const ExtentHeadSize = 4 << 10

// Extent says how much of a file is the library or program that it starts with.
type Extent struct {
	// Loaded is where its code and data end, and End where its tables do.
	Loaded, End int64
	// Runs is set for a program.
	Runs bool
}

// Options says what is looked for and who is told. Only Readers and Take are needed.
type Options struct {
	Readers *Readers
	// Take is given each vendor's modules in order, where possible as they are found, so that memory does not
	// grow with their number. It must copy a module to keep it. A read can still fail afterwards.
	Take func(*Module) error
	// Names lists the kernels of one image of each module, which takes only the start of it.
	Names bool
	// AllKernels lists the kernels of every image, and checks and compares the images, which decompresses them all.
	AllKernels bool
	// Between, if set, is shown the searched bytes that belong to no module, in order.
	Between func(offset int64, data []byte)
	// DLL, if set, is given what a Windows DLL exports and imports.
	DLL func(*dynamic.Facts)
	// Found, if set, may be shown a sound module as soon as it is read, before its role is known.
	Found func(Module)
	// Spare, if set, is offered jobs that read part of a large seekable file, and reports whether it has
	// started the job in another goroutine. The result is the same either way.
	Spare func(job func()) bool
}

// Binary is what a file says beside its modules.
type Binary struct {
	Type inventory.FileType
	// OS and CPU are empty for a file of device code.
	OS, CPU string
	Soname  string
	Needed  []string
	Code    []Code
}

// Code is what one reader has learnt of a file. Its groups and modules are left to whoever took the modules.
type Code struct {
	inventory.Code
	Signs
}

// Signs is what a file shows of making GPU code at run time.
type Signs struct {
	// MakesCode is as in inventory.File.
	MakesCode string
	// ServesBoth is true if it has LLVM's back ends for both vendors.
	ServesBoth bool
	// HasBackEnd and LoadsModules are the halves of inventory.WithNVPTX, which two files of a package may share out.
	HasBackEnd, LoadsModules bool
}

// DeviceFile describes a file that is nothing but device code.
func DeviceFile(code ...Code) *Binary { return &Binary{Type: inventory.DeviceCode, Code: code} }

// ErrOpaque is the error for a section of GPU code that the program must unpack itself before it is of use.
var ErrOpaque = errors.New("packed in a way that archscan cannot read")

// ReadAll is Read for a caller that wants all the modules at once. It sets Options.Take.
func (f *Format) ReadAll(content io.Reader, options Options) (*Binary, []Module, error) {
	var modules []Module
	options.Take = func(module *Module) error {
		modules = append(modules, *module)
		return nil
	}
	binary, err := f.Read(content, options)
	if err != nil {
		return nil, nil, err
	}
	return binary, modules, nil
}
