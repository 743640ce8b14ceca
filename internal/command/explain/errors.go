package explain

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/command/doctor"
)

// Blame says whether the architectures that a library was built for caused an error.
type Blame string

// The answers.
const (
	Yes      Blame = "yes"
	Possibly Blame = "possibly"
	No       Blame = "no"
)

// Tool is the archscan command that can find an error's cause in an environment, or empty.
type Tool string

// The tools.
const (
	Check  Tool = "check"
	Doctor Tool = "doctor"
)

// Diagnosis is one recognised error.
type Diagnosis struct {
	Error string `json:"error"`
	// Code is the CUDA runtime's number for it, if it has one.
	Code          int    `json:"code,omitempty"`
	Meaning       string `json:"meaning"`
	Architectures Blame  `json:"architectures_to_blame"`
	Fix           string `json:"fix"`
	Tool          Tool   `json:"-"`
}

type knownError struct {
	Diagnosis
	// spellings is a pattern for the error's other forms, in lower case with single spaces.
	spellings string
}

const (
	cuptiPrivileges = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
	cuptiParameter  = "CUPTI_ERROR_INVALID_PARAMETER"
)

var knownErrors = []knownError{
	{Diagnosis{
		Error: "no kernel image is available for execution on the device", Code: 209, Architectures: Yes, Tool: Check,
		Meaning: "a library was built without code for this GPU, and has no PTX that the driver could compile for it",
		Fix:     "install a build of that library that includes the GPU's architecture",
	}, `no kernel image is available|cudaerrornokernelimagefordevice|cuda_error_no_binary_for_gpu|no binary for gpu|` +
		`capability sm_\d+ is not compatible with the current`},
	{Diagnosis{
		Error: "the provided PTX was compiled with an unsupported toolchain", Code: 222, Architectures: Yes, Tool: Check,
		Meaning: "a library has only PTX for this GPU, from a CUDA release that is newer than the driver",
		Fix:     "upgrade the driver, or install a build for an older CUDA or with machine code for this GPU",
	}, `cudaerrorunsupportedptxversion|cuda_error_unsupported_ptx_version|unsupported \.version \d+\.\d+; current version`},
	{Diagnosis{
		Error: "invalid device function", Code: 98, Architectures: Possibly, Tool: Check,
		Meaning: "a kernel could not be found for this GPU; most often its library has no code for the GPU, " +
			"otherwise it was built against another CUDA version than the one loaded",
		Fix: "install a build of that library that includes the GPU's architecture",
	}, `cudaerrorinvaliddevicefunction`},
	{Diagnosis{
		Error: "device kernel image is invalid", Code: 200, Architectures: Possibly, Tool: Check,
		Meaning: "the driver could not read a library's GPU code: it is compressed with zstd, which needs driver 550, " +
			"or it is LTO-IR, from a newer CUDA major version, or damaged",
		Fix: "upgrade the driver, or install a build for the driver's CUDA version",
	}, `cudaerrorinvalidkernelimage|cuda_error_invalid_image`},
	{Diagnosis{
		Error: "a PTX JIT compilation failed", Code: 218, Architectures: Possibly, Tool: Check,
		Meaning: "there was no machine code for this GPU, and the driver rejected the PTX that it tried instead",
		Fix:     "install a build with machine code for this GPU, or upgrade the driver",
	}, `cudaerrorinvalidptx|cuda_error_invalid_ptx`},
	{Diagnosis{
		Error: "PTX JIT compiler library not found", Code: 221, Architectures: Possibly, Tool: Check,
		Meaning: "a library has only PTX for this GPU, and the driver's compiler, libnvidia-ptxjitcompiler, is not installed",
		Fix:     "reinstall the whole driver; a build with machine code for this GPU would not need the compiler",
	}, `cudaerrorjitcompilernotfound|cuda_error_jit_compiler_not_found`},
	{Diagnosis{
		Error: "PTX JIT compilation was disabled", Code: 223, Architectures: Possibly, Tool: Check,
		Meaning: "a library has only PTX for this GPU, and the environment forbids compiling it",
		Fix:     "unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT, or install a build with machine code for this GPU",
	}, `cudaerrorjitcompilationdisabled|cuda_error_jit_compilation_disabled`},
	{Diagnosis{
		Error: "the run-time compiler does not know the GPU", Architectures: Yes, Tool: Check,
		Meaning: "NVRTC or ptxas was asked to compile for an architecture that is newer than it, or that it has dropped",
		Fix:     "install the NVRTC or ptxas of a CUDA release that supports this GPU",
	}, `invalid value for --gpu-architecture|value 'sm_\w+' is not defined for option 'gpu-name'`},
	{Diagnosis{
		Error: "CUDA driver version is insufficient for CUDA runtime version", Code: 35, Architectures: No, Tool: Check,
		Meaning: "the packages were built for a newer CUDA than the driver supports, or no driver can be reached at all",
		Fix:     "if nvidia-smi works, upgrade the driver or install builds for the CUDA version that it shows; if not, install the driver",
	}, `cudaerrorinsufficientdriver|nvidia driver on your system is too old`},
	{Diagnosis{
		Error: "system has unsupported display driver / cuda driver combination", Code: 803, Architectures: No, Tool: Doctor,
		Meaning: "the libcuda that was loaded does not fit the driver's kernel module",
		Fix:     "reboot if the driver was upgraded; otherwise take a stale libcuda or cuda-compat folder off LD_LIBRARY_PATH",
	}, `cudaerrorsystemdrivermismatch|cuda_error_system_driver_mismatch`},
	{Diagnosis{
		Error: "forward compatibility was attempted on non supported HW", Code: 804, Architectures: No,
		Meaning: "libcuda is newer than the kernel module, as with cuda-compat or just after a driver upgrade, " +
			"and only data-centre GPUs and a few others allow that",
		Fix: "reboot if the driver was upgraded; otherwise remove cuda-compat, or upgrade the host's driver",
	}, `cudaerrorcompatnotsupportedondevice|cuda_error_compat_not_supported_on_device`},
	{Diagnosis{
		Error: "Driver/library version mismatch", Architectures: No,
		Meaning: "the driver's libraries were upgraded, and the old kernel module is still loaded",
		Fix:     "reboot, or reload the nvidia module",
	}, `nvml_?error_lib_?rm_?version_?mismatch`},
	{Diagnosis{
		Error: "CUDA driver is a stub library", Code: 34, Architectures: No, Tool: Doctor,
		Meaning: "the toolkit's link stub was loaded in place of the driver's libcuda",
		Fix:     "take the stubs folder off LD_LIBRARY_PATH",
	}, `cudaerrorstublibrary|cuda_error_stub_library`},
	{Diagnosis{
		Error: "a CUDA library could not be opened", Architectures: No, Tool: Doctor,
		Meaning: "a library that the program needs is not installed, or not where the loader looks",
		Fix:     "install that library, in the major version that the message names, into the environment",
	}, `\blib(?:cu(?:da|blas|dnn|fft|rand|solver|sparse|pti|tensor|file)|nccl|nvrtc|nvjitlink|nvinfer)[\w.-]*: cannot open shared object file`},
	{Diagnosis{
		Error: cuptiPrivileges, Architectures: No,
		Meaning: "a profiler, such as TensorBoard's, asked for the GPU's performance counters, which the driver keeps for administrators; " +
			"only the profile is lost",
		Fix: "on Linux, " + doctor.ModuleFix + ". In Docker, " + doctor.ContainerFix + ". On Windows or WSL, " + doctor.WindowsFix +
			". `archscan doctor` says which applies",
	}, `err_nvgpuctrperm`},
	{Diagnosis{
		Error: cuptiParameter, Architectures: No,
		Meaning: "the profiler passed CUPTI a value that it rejects, usually because an earlier call had failed",
		Fix:     "look for an earlier CUPTI error in the log, and run `archscan doctor` to see whether profiling is allowed and libcupti is found",
	}, ""},
	{Diagnosis{
		Error: "an NVML query is not supported", Architectures: No,
		Meaning: "the program asked the driver for a statistic, such as utilization, that this GPU does not report " +
			"(older GeForce cards, MIG, WSL and Jetson lack several), and took that for a failure; CUDA itself is not affected",
		Fix: "upgrade the program, or turn off its GPU monitoring; it should treat NVML_ERROR_NOT_SUPPORTED as no value",
	}, `failed to get device (?:\d+ )?utili[sz]ation|nvml_?error_not_?supported|nvml\w*\b.{0,80}(?:[:(=\x27"]|returned|error|with) ?not supported|nvml\w+(?:\(\))? (?:is )?not supported`},
	{Diagnosis{
		Error: "cuDeviceGetPCIBusId: CUDA_ERROR_INVALID_VALUE", Architectures: No,
		Meaning: "the GPU's PCI bus id does not fit the 13 characters that the program left for it, " +
			"as on cloud machines with a long PCI domain; the GPU and the driver are sound",
		Fix: "upgrade the program or the library that makes this call; it needs a larger buffer, such as 32 bytes",
	}, `devicegetpcibusid.{0,200}(?:invalid[ _]?value|invalid argument)|invalid_?value.{0,200}devicegetpcibusid`},
}

var errorPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, known := range knownErrors {
		forms := []string{regexp.QuoteMeta(strings.ToLower(known.Error))}
		if known.spellings != "" {
			forms = append(forms, known.spellings)
		}
		// CUDA 10.1 renumbered the errors; of the lower numbers, only 35 has kept its meaning.
		if known.Code >= 98 || known.Code == 35 {
			forms = append(forms, `\bcuda(?: runtime| driver)?[ _]?(?:error|failure)(?:_t)?(?: code)?[ :=(#]+`+strconv.Itoa(known.Code)+`\b`)
		}
		patterns = append(patterns, regexp.MustCompile(strings.Join(forms, "|")))
	}
	return patterns
})

// recognise returns the errors in the order in which the text first has them.
func recognise(text string) (found []Diagnosis) {
	text = relevantText(text)
	position := map[string]int{}
	for i, pattern := range errorPatterns() {
		if at := pattern.FindStringIndex(text); at != nil {
			found = append(found, knownErrors[i].Diagnosis)
			position[knownErrors[i].Error] = at[0]
		}
	}
	slices.SortStableFunc(found, func(a, b Diagnosis) int { return position[a.Error] - position[b.Error] })
	if _, refused := position[cuptiPrivileges]; refused {
		if i := slices.IndexFunc(found, func(d Diagnosis) bool { return d.Error == cuptiParameter }); i >= 0 {
			found[i].Meaning = "it follows from " + cuptiPrivileges + ": the profiler went on with a session that it never got"
			found[i].Fix = "it goes away with that error"
		}
	}
	return found
}

// Every pattern has one of these in it.
var clues = []string{
	"err", "fail", "invalid", "support", "kernel image", "no kernel", "no binary", "ptx", "insufficient", "too old", "compatib",
	"mismatch", "stub", "cannot open", "not defined", "run-time compiler", "could not", "available",
}

// relevantText joins the lines that may hold an error, and their neighbours, since mail and
// terminals wrap messages. Patterns would take seconds over the whole of a long training log.
func relevantText(text string) string {
	lines := strings.Split(strings.ToLower(text), "\n")
	var words []string
	next := 0
	for i, line := range lines {
		if slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(line, clue) }) {
			end := min(i+3, len(lines))
			for _, near := range lines[max(next, i-1):end] {
				words = append(words, strings.Fields(strings.Trim(near, "│| "))...)
			}
			next = end
		}
	}
	return strings.Join(words, " ")
}
