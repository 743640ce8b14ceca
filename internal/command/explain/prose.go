package explain

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
)

var (
	// A name starts with a brand, is one of the short names of data-centre cards, or is a number that people use alone.
	gpuNameStart = lazy.Regexp(`(?i:\b(?:geforce|quadro|tesla|titan|jetson|[gr]tx|gt ?\d|mx ?\d|dgx spark))|` +
		`\b(?:G[BH]|[ABHKLMPTV])\d{1,4}[A-Z]?s?\b|\b[abhpv][1-8]00s?\b|\b[1-5]0[5-9]0 ?(?i:ti|super)\b`)
	gpuNumberAlone = lazy.Regexp(`(?i)(?:\b(?:an?|my|on|nvidia|super|gpus?|card)[:* ]+|\dx ?)([1-5]0[5-9]0|1650|1660)s?\b`)
	nameWord       = lazy.Regexp(`^[A-Za-z0-9]+(?:[ -][A-Za-z0-9]+){0,4}`)

	amdBrand     = lazy.Regexp(`(?i)\b(?:amd|radeon|instinct)\b`)
	amdNameStart = lazy.Regexp(`(?i)\b(?:radeon|instinct|rx ?\d{3,4}|mi ?\d{2,3}|strix|steam deck|vega ?(?:56|64)|ryzen|` +
		`[5-9]\d{3} ?(?:xtx?|gre)|amd [678]\d0m\b|80[56]0s\b|[rw][679][5-9]00\b)`)
	amdNameWords = lazy.Regexp(`^[\w +-]{1,40}`)
	// A CPU's model names its graphics, whether or not anything uses them.
	graphicsOfACPU = lazy.Regexp(`(?i)\b(?:w/|with) Radeon(?: \w+){0,2} (?:Graphics|Gfx)|Radeon Graphics`)
	amdCard        = lazy.Regexp(`(?i)\bradeon\b|\bamd (?:gpu|(?:graphics |video )?card)`)
	trademarks     = strings.NewReplacer("(TM)", "", "™", "", "®", "")
)

func withoutCPUs(text string) string {
	return graphicsOfACPU().ReplaceAllString(trademarks.Replace(text), "")
}

func namesAMDCard(text string) bool { return amdCard().MatchString(withoutCPUs(text)) }

// namedGPUs returns one GPU of each architecture that the text names.
// It does not tell which of them failed: only a program's own words do.
func namedGPUs(text string) (named []arch.Target) {
	// These bound the work that a log can ask for. One of AMD's names takes far longer to look up.
	const mostNamed, mostOfNVIDIA, mostOfAMD = 6, 1000, 50
	text = withoutCPUs(text)
	starts := gpuNameStart().FindAllStringIndex(text, -1)
	for _, at := range gpuNumberAlone().FindAllStringSubmatchIndex(text, -1) {
		starts = append(starts, at[2:])
	}
	try := func(starts [][]int, mostTried int, gpuAt func(string, int) (arch.Target, bool)) {
		starts = lists.FirstOfEach(starts, func(at []int) string { return nameWord().FindString(text[at[0]:min(at[1]+40, len(text))]) })
		for _, at := range starts[:min(len(starts), mostTried)] {
			if target, found := gpuAt(text, at[0]); found {
				named = append(named, target)
			}
		}
	}
	try(starts, mostOfNVIDIA, nvidiaAt)
	try(amdNameStart().FindAllStringIndex(text, -1), mostOfAMD, amdAt)
	named = distinctGPUs(named)
	return named[:min(len(named), mostNamed)]
}

// amdAt takes the longest run of words at an offset that names one of AMD's GPUs.
func amdAt(text string, at int) (arch.Target, bool) {
	words := strings.Fields(amdNameWords().FindString(text[at:]))
	for count := len(words); count > 0; count-- {
		if target, err := arch.LookupAMD(strings.Join(words[:count], " ")); err == nil {
			return target, true
		}
	}
	return arch.Target{}, false
}

// Without a brand, these are more often a norm, a cache or an Apple computer.
var everydayNames = []string{"L2", "M4", "M6", "A2", "K1", "K2", "P4", "P6", "T5", "M2", "M1", "M3", "V1", "V2", "L1", "T1", "T2"}

// nvidiaAt takes the longest run of words at an offset that all belong to the name of one GPU.
func nvidiaAt(text string, at int) (arch.Target, bool) {
	if at > 0 && strings.ContainsAny(text[at-1:at], `/\_.`) {
		return arch.Target{}, false
	}
	words := strings.Fields(strings.ReplaceAll(nameWord().FindString(text[at:]), "-", " "))
	hasBrand := strings.HasSuffix(strings.ToLower(text[max(at-len("nvidia "), 0):at]), "nvidia ")
	if len(words) == 0 || slices.Contains(everydayNames, words[0]) && !hasBrand {
		return arch.Target{}, false
	}
	for count := len(words); count > 0; count-- {
		typed := strings.ToLower(strings.Join(words[:count], ""))
		known, err := arch.LookupGPU(strings.Join(words[:count], " "))
		if err != nil && count == 1 {
			typed = strings.TrimSuffix(typed, "s") // "two V100s"
			known, err = arch.LookupGPU(typed)
		}
		if err == nil && spellsPartOf(known.Name, typed) {
			return arch.Target{Name: known.Name, Capability: known.Capabilities[0]}, true
		}
	}
	return arch.Target{}, false
}

func spellsPartOf(name, typed string) bool {
	plain := strings.NewReplacer(" ", "", "-", "", "geforce", "", "tesla", "", "(", "", ")", "")
	typed = plain.Replace(typed)
	return typed != "" && strings.Contains(plain.Replace(strings.ToLower(name)), typed)
}
