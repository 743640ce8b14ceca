package explain

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

const amd = "amd"

var (
	// PyTorch's list of the environment names ROCm and HIP on every machine, so those words alone are no sign.
	hipSigns = lazy.Regexp(`(?i)\b(?:hip|rocm) ?error|libamdhip64|amdhip64_\d|hsa_status_|hip_dsa|amd_serialize_kernel|` +
		`\+rocm\d|amdgcn-amd|\d ROCm devices|initialize ROCm`)
	amdPlatform = lazy.Regexp(`(?i)gfx|rocm|hsa_override`)
)

func allAMD(targets []arch.Target) bool {
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(t arch.Target) bool { return t.Vendor() != arch.AMD })
}

// chooseVendor says whose error it is. HIP uses CUDA's words, so the rest of the text decides.
func (l *Log) chooseVendor(text string, gpus []arch.Target) arch.Vendor {
	// A program that tries both vendors warns of the one that the machine does not use.
	decisive := lists.Filter(l.Errors, func(d Diagnosis) bool { return !d.Mild })
	if len(decisive) == 0 {
		decisive = l.Errors
	}
	// A build that sees no GPU may be the other vendor's, and then the GPU decides.
	if l.has(NoGPU) && len(gpus) > 0 && len(vendors.Among(gpus)) == 1 && !allAMD(gpus) {
		return arch.NVIDIA
	}
	// A CPU's name tells of its graphics, whatever card the machine has.
	isOnlyACPU := len(lists.Filter(gpus, isIntegrated)) == len(gpus) && !l.has(NoGPU) && !amdPlatform().MatchString(text)
	isAMDs := slices.ContainsFunc(decisive, func(d Diagnosis) bool { return d.Vendor == amd })
	// The brand is enough where NVIDIA's runtime finds nothing, and people often get the model's name wrong.
	hasOnlyABrand := len(gpus) == 0 && l.has(NoGPU) && namesAMDCard(text) && !driverNumber().MatchString(text)
	if isAMDs || hasOnlyABrand || allAMD(gpus) && !isOnlyACPU || hipSigns().MatchString(text) {
		l.speakOfHIP()
		return arch.AMD
	}
	return arch.NVIDIA
}

// wordFor fits the meanings of the errors to the GPUs that were chosen in the end.
func (l *Log) wordFor(targets []arch.Target) {
	if allAMD(targets) {
		l.speakOfHIP()
	}
}

// speakOfHIP gives AMD's meaning to the errors that are worded alike for both vendors.
func (l *Log) speakOfHIP() {
	for i := range l.Errors {
		d := &l.Errors[i]
		at := slices.IndexFunc(messages(), func(row message) bool { return row.Error == d.Error })
		if at < 0 || d.Vendor == amd || d.Code == 0 && messages()[at].AMDMeaning == "" {
			continue
		}
		row := messages()[at]
		d.Vendor, d.Code, d.Meaning, d.Fix = amd, 0, row.AMDMeaning, row.AMDFix
		switch {
		case row.AMDMeaning != "":
		case d.Architectures == No:
			d.Tool, d.Meaning = "", "missing GPU code does not cause this"
			d.Fix = "look for an earlier error in the log, and run with AMD_SERIALIZE_KERNEL=3 to find the call that fails"
		default:
			d.Architectures, d.Meaning = Possibly, "a library may have been built without code for this GPU's processor"
			d.Fix = "run with AMD_LOG_LEVEL=1, which names the library and the processor"
		}
	}
}

// crashOnROCm stands for a segmentation fault with no other error, which is all that ROCm shows of some missing code.
var crashOnROCm = Diagnosis{
	Error: "a segmentation fault on ROCm", Vendor: amd, Architectures: Possibly, Tool: Check,
	Meaning: "a program can crash like this when a library has no code for one of the visible GPUs, though most crashes have other causes",
	Fix:     "run with AMD_LOG_LEVEL=1, which names any library that lacks the code",
}

func (l *Log) runsOnROCm(text string) bool {
	isAMDs := func(file string) bool { return vendors.LibraryNamed(file).Vendor == arch.AMD }
	return slices.ContainsFunc(l.Libraries, isAMDs) || allAMD(l.Machine.Targets) && strings.Contains(strings.ToLower(text), "rocm")
}
