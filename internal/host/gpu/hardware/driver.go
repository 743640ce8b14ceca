//go:build gpu && linux && cgo

// Package hardware loads test fixtures through the CUDA driver, to compare archscan's verdicts with
// what a GPU does. It is built only with the gpu tag, and is no part of the program.
package hardware

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>

enum { NOT_FOUND = 500, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

#define CALL(name, type, ...) do { \
	void *function = dlsym(library, name); \
	int status = function ? ((int (*)type)function)(__VA_ARGS__) : NOT_FOUND; \
	if (status) return status; \
} while (0)

static int start(void *library, void **context, int *major, int *minor) {
	int device;
	CALL("cuInit", (unsigned), 0);
	CALL("cuDeviceGet", (int *, int), &device, 0);
	CALL("cuDeviceGetAttribute", (int *, int, int), major, CAPABILITY_MAJOR, device);
	CALL("cuDeviceGetAttribute", (int *, int, int), minor, CAPABILITY_MINOR, device);
	CALL("cuDevicePrimaryCtxRetain", (void **, int), context, device);
	return 0;
}

// A context belongs to a thread, and goroutines move between threads, so each load sets it.
static int load(void *library, void *context, const void *image) {
	void *module;
	CALL("cuCtxSetCurrent", (void *), context);
	CALL("cuModuleLoadData", (void **, const void *), &module, image);
	CALL("cuModuleUnload", (void *), module);
	return 0;
}
*/
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/archscan/archscan/arch"
)

// driver is libcuda, with a context on its first GPU.
type driver struct {
	library, context unsafe.Pointer
	capability       arch.Capability
}

func openDriver(library string) (*driver, error) {
	name := C.CString(library)
	defer C.free(unsafe.Pointer(name))
	handle := C.dlopen(name, C.RTLD_NOW)
	if handle == nil {
		return nil, fmt.Errorf("cannot open %s", library)
	}
	var context unsafe.Pointer
	var major, minor C.int
	if status := C.start(handle, &context, &major, &minor); status != 0 { //nolint:gocritic // it objects to the code that cgo generates
		return nil, fmt.Errorf("%s did not start: CUDA error %d", library, status)
	}
	return &driver{handle, context, arch.Capability{Major: int(major), Minor: int(minor)}}, nil
}

// load returns the driver's status for one fatbin, cubin or PTX text.
func (d *driver) load(image []byte) int {
	data := C.CString(string(image)) // PTX must end in a zero byte
	defer C.free(unsafe.Pointer(data))
	return int(C.load(d.library, d.context, unsafe.Pointer(data)))
}
