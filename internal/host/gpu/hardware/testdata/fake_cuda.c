// A stand-in for libcuda.so.1 with a GPU of compute capability 8.6 and no limit on PTX versions.
// With ACCEPT_ALL it loads everything, as no real driver does.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GPU = 86, NO_BINARY_FOR_GPU = 209, PTX = 1, CUBIN = 2, SUFFIXES = 0x300000 };

static uint64_t field(const char *at, int size) {
	uint64_t value = 0;
	return memcpy(&value, at, size), value;
}

static int fits(int kind, int arch) { return arch <= GPU && (kind == PTX || (kind == CUBIN && arch / 10 == GPU / 10)); }

static int usable(const char *image) {
#ifdef ACCEPT_ALL
	return 1;
#endif
	if (!memcmp(image, "\177ELF", 4)) return fits(CUBIN, (unsigned char)image[image[8] < 8 ? 48 : 49]);
	if (field(image, 4) != 0xBA55ED50) return fits(PTX, atoi(strstr(image, ".target sm_") + 11));
	const char *end = image + 16 + field(image + 8, 8);
	for (const char *entry = image + 16; entry < end; entry += field(entry + 4, 4) + field(entry + 8, 8))
		if (!(field(entry + 40, 8) & SUFFIXES) && fits(field(entry, 2), field(entry + 28, 4))) return 1;
	return 0;
}

int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute == 75 ? GPU / 10 : GPU % 10, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = NULL, 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuModuleLoadData(void **module, const void *image) { return usable(image) ? 0 : NO_BINARY_FOR_GPU; }
int cuModuleUnload(void *module) { return 0; }
