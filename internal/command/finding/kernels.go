package finding

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Kernels of these namespaces come from headers that everyone uses, and say nothing about what is lost.
var toolkitNamespaces = []string{"cub", "thrust", "cutlass", "cute", "cuda", "std"}

var (
	qualifiedName = lazy.Regexp(`[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*`)
	// nvcc writes the name of the source file into an anonymous namespace, after its length.
	sourceFile = lazy.Regexp(`_GLOBAL__N__[0-9a-f]{8}_(\d+)_(\w+)`)
)

// recognisable gives a kernel a name that a user knows it by. A wrapper such as cutlass::Kernel is known by what it wraps.
// isTelling is false if there is no such name.
func recognisable(mangled string) (name string, isTelling bool) {
	name = words.ShortKernel(mangled)
	if !slices.Contains(toolkitNamespaces, words.Namespace(name)) {
		return name, true
	}
	_, arguments, _ := strings.Cut(words.Kernel(mangled), "<")
	inner := qualifiedName().FindAllString(arguments, -1)
	for _, argument := range inner {
		if !slices.Contains(toolkitNamespaces, words.Namespace(argument)) && strings.ContainsAny(argument, ":_") && argument[0] != '_' {
			return argument, true
		}
	}
	if words.Namespace(name) == "cutlass" && len(inner) > 0 && strings.Contains(inner[0], "::") {
		return inner[0], true
	}
	return name, false
}

// topicOf says which feature a kernel belongs to: its first namespace that is not common, or else its source file, or else its own name.
func topicOf(name, mangled string, isTelling bool, common map[string]bool) string {
	// Deeper namespaces tell the variants of one feature apart.
	const deepest = 2
	parts := strings.Split(name, "::")
	for i := range min(len(parts)-1, deepest) {
		if isTelling && !common[strings.Join(parts[:i+1], "::")] {
			return parts[i]
		}
	}
	if match := sourceFile().FindStringSubmatch(mangled); match != nil {
		length, _ := strconv.Atoi(match[1])
		if stem, isCUDA := strings.CutSuffix(match[2][:min(length, len(match[2]))], "_cu"); isCUDA {
			return stem + ".cu"
		}
	}
	if !isTelling {
		return parts[0]
	}
	return parts[len(parts)-1]
}

// commonNamespaces returns those that name no lost feature: the package's own, and those with kernels that run in the same files.
func commonNamespaces(pkg string, cases []gate.Case) map[string]bool {
	common := map[string]bool{pkg: true}
	for _, c := range cases {
		for _, set := range c.Verdict().Running() {
			for template := range set.Templates() {
				for at := strings.LastIndex(template, "::"); at > 0; at = strings.LastIndex(template[:at], "::") {
					common[template[:at]] = true
				}
			}
		}
	}
	return common
}

// topic is some lost kernels that belong together.
type topic struct {
	name      string
	isTelling bool
	// kernels has their names as they were written, and instances counts them as they were compiled.
	kernels   map[string]bool
	instances int
	example   string
	// start is the oldest architecture that they have an image for.
	start arch.Capability
}

// topicsOf groups kernels, largest first.
func topicsOf(sets []*rule.KernelSet, common map[string]bool) []*topic {
	byName := map[string]*topic{}
	for _, set := range sets {
		var start arch.Capability
		for _, image := range inventory.ImagesIn(set.Variants()) {
			if start.IsZero() || image.Arch.Compare(start) < 0 {
				start = image.Arch
			}
		}
		for mangled, instances := range representatives(set) {
			kernel, isTelling := recognisable(mangled)
			name := topicOf(kernel, mangled, isTelling, common)
			if byName[name] == nil {
				byName[name] = &topic{name: name, kernels: map[string]bool{}, example: mangled, start: start}
			}
			t := byName[name]
			if isTelling && !t.isTelling {
				t.isTelling, t.example = true, mangled
			}
			if start.Compare(t.start) < 0 {
				t.start = start
			}
			t.kernels[kernel] = true
			t.instances += instances
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *topic) int {
		return cmp.Or(lists.FalseFirst(!a.isTelling, !b.isTelling), b.instances-a.instances, cmp.Compare(a.name, b.name))
	})
}

// representatives yields one instance of each template with the number that it stands for, since demangling is slow.
// Each instance of a toolkit's wrapper stands for itself.
func representatives(set *rule.KernelSet) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, mangled := range set.Sample() {
			template := vendors.TemplateOf(mangled)
			instances := set.Templates()[template]
			if len(instances) == 0 || slices.Contains(toolkitNamespaces, words.Namespace(template)) {
				instances = []string{mangled}
			}
			if instances[0] == mangled && !vendors.IsProbe(template) && !yield(mangled, len(instances)) {
				return
			}
		}
	}
}

// describeTopics gives "flash (3 kernels), marlin (2): they start at 8.0". Where they start is said
// only if that is above newest, the newest GPU that lacks them.
func describeTopics(topics []*topic, newest arch.Capability) string {
	const mostTopics = 4
	shown := topics[:min(len(topics), mostTopics)]
	if len(shown) == 0 {
		return ""
	}
	sameStart := !slices.ContainsFunc(topics, func(t *topic) bool { return t.start != topics[0].start })
	startsLater := func(t *topic) bool { return !newest.IsZero() && t.start.Compare(newest) > 0 }
	var parts []string
	for i, t := range shown {
		size := words.Pick(i+1, words.Count(len(t.kernels), "kernel"), words.Number(len(t.kernels)))
		if !sameStart && startsLater(t) {
			size += ", from " + t.start.String()
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", t.name, size))
	}
	text, more := strings.Join(parts, ", "), 0
	for _, t := range topics[len(shown):] {
		more += len(t.kernels)
	}
	if more > 0 {
		text += " and " + words.Number(more) + " more"
	}
	if sameStart && startsLater(topics[0]) {
		text += words.Pick(len(topics[0].kernels)+len(topics)-1, ": it starts at ", ": they start at ") + topics[0].start.String()
	}
	return text
}

func examples(mangled []string) string {
	const most = 4
	var names []string
	for _, kernel := range mangled {
		if name, isTelling := recognisable(kernel); isTelling {
			names = lists.AppendNew(names, name)
		}
		if len(names) == most {
			break
		}
	}
	return strings.Join(names, ", ")
}

// kernelExamples names a few kernels of some sets.
func kernelExamples(sets []*rule.KernelSet) string {
	topics := topicsOf(sets, nil)
	if len(topics) == 1 {
		return examples(slices.Concat([]string{topics[0].example}, sets[0].Sample()))
	}
	return examples(lists.Map(topics, func(t *topic) string { return t.example }))
}

// ExampleKernels names a few kernels of some modules. One from each comes before a second from any.
func ExampleKernels(variants []*inventory.Variant) string {
	var mangled []string
	for round, more := 0, true; more; round++ {
		more = false
		for _, variant := range variants {
			if round < len(variant.Examples) {
				mangled, more = append(mangled, variant.Examples[round]), true
			}
		}
	}
	return examples(mangled)
}

// SomeKernels lists the distinct names of some kernels, and counts the rest.
func SomeKernels(mangled []string) string {
	const shown = 12
	telling, others := map[string]bool{}, map[string]bool{}
	for _, kernel := range mangled {
		if name, isTelling := recognisable(kernel); isTelling {
			telling[name] = true
		} else {
			others["kernels of "+words.Namespace(name)] = true
		}
	}
	return words.Some(slices.Concat(slices.Sorted(maps.Keys(telling)), slices.Sorted(maps.Keys(others))), shown)
}

func variantsOf(sets []*rule.KernelSet) []*inventory.Variant {
	return lists.Distinct(lists.Gather(sets, (*rule.KernelSet).Variants))
}

// sizeOf counts some kernels as they were written, and says whether those are kernels or, for want of names, modules.
func sizeOf(sets []*rule.KernelSet) (size int, unit string) {
	if slices.ContainsFunc(sets, func(set *rule.KernelSet) bool { return len(set.Names) > 0 }) {
		return rule.CountKernels(sets), "kernel"
	}
	return rule.CountKernels(sets), "module"
}
