// A stand-in for libnvidia-ml.so.1 that plays the driver described by the environment:
//
//   FAKE_GPUS    "Tesla T4=7.5;A100=8.0"
//   FAKE_DRIVER  "550.54.14"
//   FAKE_CUDA    12040
//   FAKE_FAULTS  "GetName:1=3 Init=18": a function, perhaps a GPU's index, and then a status, "hang" or "crash"
//
// GPU n has the UUID GPU-n0000000-... and one MIG instance, MIG-n0000000-...
// The NO_* macros leave functions out, as older libraries do.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_ARGUMENT = 2, NOT_FOUND = 6, FIRST_GPU = 0x1000, FIRST_MIG = 0x2000 };

static const char *setting(const char *name) { return getenv(name) ? getenv(name) : ""; }

static int fault(const char *function, int gpu) {
	char key[64];
	snprintf(key, sizeof key, "%s:%d=", function, gpu);
	const char *found = strstr(setting("FAKE_FAULTS"), key);
	if (!found) {
		snprintf(key, sizeof key, "%s=", function);
		found = strstr(setting("FAKE_FAULTS"), key);
	}
	if (!found) return 0;
	found += strlen(key);
	if (!strncmp(found, "hang", 4)) sleep(60);
	if (!strncmp(found, "crash", 5)) raise(SIGSEGV);
	return atoi(found);
}

#define PLAY(function, gpu) do { int status = fault(function, gpu); if (status) return status; } while (0)

static const char *describe(int gpu) {
	const char *at = setting("FAKE_GPUS");
	while (at && gpu-- > 0) at = strchr(at, ';') ? strchr(at, ';') + 1 : NULL;
	return at && *at ? at : NULL;
}

static int indexOf(void *handle) { return (uintptr_t)handle & 0xfff; }

#ifndef NO_INIT
int nvmlInit_v2(void) {
	printf("!!! a banner, as the toolkit's stub has !!!");
	fflush(stdout);
	return fault("Init", -1);
}
#endif

int nvmlSystemGetDriverVersion(char *version, unsigned size) {
	PLAY("GetDriverVersion", -1);
	snprintf(version, size, "%s", setting("FAKE_DRIVER"));
	return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
	PLAY("GetCount", -1);
	for (*count = 0; describe(*count); ++*count) {}
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned gpu, void **handle) {
	PLAY("GetHandle", gpu);
	*handle = (void *)(uintptr_t)(FIRST_GPU + gpu);
	return describe(gpu) ? 0 : INVALID_ARGUMENT;
}

int nvmlDeviceGetName(void *handle, char *name, unsigned size) {
	PLAY("GetName", indexOf(handle));
	const char *gpu = describe(indexOf(handle));
	snprintf(name, size, "%.*s", (int)strcspn(gpu, "="), gpu);
	return 0;
}

// Other tools have died of these two, which archscan has no reason to call.
int nvmlDeviceGetUtilizationRates(void *handle, void *rates) { abort(); }
int nvmlDeviceGetPciInfo_v3(void *handle, void *info) { abort(); }

#ifndef NO_NEWER_FUNCTIONS
int nvmlSystemGetCudaDriverVersion_v2(int *version) {
	PLAY("GetCudaVersion", -1);
	*version = atoi(setting("FAKE_CUDA"));
	return 0;
}

int nvmlDeviceGetCudaComputeCapability(void *handle, int *major, int *minor) {
	PLAY("GetCapability", indexOf(handle));
	sscanf(strchr(describe(indexOf(handle)), '='), "=%d.%d", major, minor);
	return 0;
}

int nvmlDeviceGetUUID(void *handle, char *uuid, unsigned size) {
	PLAY("GetUUID", indexOf(handle));
	snprintf(uuid, size, "%s-%d0000000-aaaa-bbbb-cccc-dddddddddddd", (uintptr_t)handle & FIRST_MIG ? "MIG" : "GPU", indexOf(handle));
	return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(void *handle, unsigned *count) {
	*count = 7;
	return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(void *handle, unsigned slot, void **instance) {
	*instance = (void *)(uintptr_t)(FIRST_MIG + indexOf(handle));
	return slot == 2 ? 0 : NOT_FOUND;
}
#endif
