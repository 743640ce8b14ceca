package explain

import (
	"path"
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
	amdPlatform  = lazy.Regexp(`(?i)gfx|rocm|hsa_override`)
	anyProcessor = lazy.Regexp(`(?i)\b` + gfxWord)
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
	if isAMDs || allAMD(gpus) && !isOnlyACPU || hipSigns().MatchString(text) {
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

// override is the processor of the value that the report sets, or "".
func (l *Log) override() arch.GFX {
	gfx, _ := arch.ParseGFXVersion(l.facts.last("override")) // the runtime refuses a value that is none
	return gfx
}

// withOverride applies the report's override to a GPU that nothing shows at work.
func (l *Log) withOverride(target arch.Target) arch.Target {
	if target.Vendor() == arch.AMD && target.Override == "" && !l.isWindows() && l.override() != target.GFX.Processor() {
		target.Override = l.override()
	}
	return target
}

// unmask finds the real GPU behind a processor that a program printed, since under an override it prints that one.
func (l *Log) unmask(printed arch.Target, products []arch.Target) arch.Target {
	if printed.Vendor() != arch.AMD {
		return printed
	}
	if product, err := arch.LookupAMD(printed.Name); err == nil && !isNameless(printed) {
		product.Name, product.Count = printed.Name, printed.Count
		products = []arch.Target{product}
	}
	seen := printed.GFX.Processor()
	product, isMasked := lists.Find(products, func(t arch.Target) bool {
		return seen == l.override() || vendors.CanPoseAs(t.GFX, seen) == arch.Yes
	})
	if !isMasked || slices.ContainsFunc(products, sameArchitecture(printed)) {
		return printed
	}
	product.Override = seen
	return product
}

// loneProcessor returns the only processor that the text has outside the build's list, if there is one.
func (l *Log) loneProcessor(text string) []arch.Target {
	named := slices.DeleteFunc(lists.Distinct(anyProcessor().FindAllString(strings.ToLower(text), -1)), func(name string) bool {
		return slices.Contains(l.builtProcessors(), arch.GFX(name))
	})
	if len(named) != 1 {
		return nil
	}
	target, err := arch.LookupAMD(named[0])
	if err != nil {
		return nil
	}
	return []arch.Target{target}
}

func isIntegrated(t arch.Target) bool {
	return slices.Contains(knownFacts().Integrated, t.GFX.Processor())
}

// scarcity says why builds for a processor are hard to find, or gives "".
func scarcity(t arch.Target) string {
	for _, row := range knownFacts().Scarce {
		if slices.Contains(row.Processors, t.GFX.Processor()) {
			return row.Note
		}
	}
	return ""
}

// tensileFolder stands in a trace for rocBLAS, since it holds the files that decide.
const tensileFolder = "rocblas"

var tensilePath = lazy.Regexp(`rocBLAS error: Cannot read "?([^\n"]+?)[/\\]+rocblas[/\\]+library[/\\]`)

// rocBLASFolder returns the folder in which a line says that a Tensile file is missing, or "".
func rocBLASFolder(line string) string {
	if !strings.Contains(line, "rocBLAS error") {
		return ""
	}
	groups := tensilePath().FindStringSubmatch(line)
	if groups == nil {
		return ""
	}
	return path.Join(slashed(groups[1]), tensileFolder)
}
