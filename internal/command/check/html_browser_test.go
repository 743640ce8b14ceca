//go:build browser && unix

package check

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/render"
)

const (
	visibleRows = `[...document.querySelectorAll("#matrix tbody th")].filter(th => th.checkVisibility()).map(th => th.textContent)`
	dialogText  = `document.querySelector("dialog[open]")?.innerText`
)

func smallPage(t *testing.T) *chromium {
	t.Helper()
	return openInChromium(t, pageOf(t, targetsOf(t, "p100,v100,a100"),
		madeUp("broken", "1.0", group("sm_70", "_Z3onev")),
		madeUp("half", "2.0", group("sm_60 sm_70 sm_80", "_Z3onev"), group("sm_80", "_ZN5flash3twoEv")),
		madeUp("sound", "3.0", group("sm_60 sm_70 sm_80", "_Z3onev"))))
}

func TestPageFiltersAndExplainsACell(t *testing.T) {
	c := smallPage(t)
	c.expect(visibleRows, "broken 1.0,half 2.0,sound 3.0")
	c.click("#troubled")
	c.expect(visibleRows, "broken 1.0,half 2.0")
	c.click("#filter")
	c.call("Input.insertText", object{"text": "HAL"})
	c.expect(visibleRows, "half 2.0")
	c.click("td.partial")
	c.expect(dialogText+`.startsWith("half 2.0 on P100")`, "true")
	c.expect(`document.querySelector("dialog .appendix").innerText.trim().split(/\n+/)`, "1 lost kernel,flash::two")
	c.press("Escape")
	c.expect(dialogText, "undefined")
	c.evaluate(`gpu.value = 3; gpu.dispatchEvent(new Event("input", {bubbles: true}))`)
	c.expect(`count.textContent`, "No package matches.")
	c.expectQuiet()
}

func TestPageFiltersByANameInAnySpelling(t *testing.T) {
	code := group("sm_70", "_Z3onev")
	c := openInChromium(t, pageOf(t, targetsOf(t, "v100"), madeUp("net-ops", "1.0", code), madeUp("other", "1.0", code)))
	c.click("#filter")
	c.call("Input.insertText", object{"text": "Net_ops"})
	c.expect(visibleRows, "net-ops 1.0")
	c.expect(`count.textContent.startsWith("Showing 1 of 2.")`, "true")
}

func TestPageByKeyboard(t *testing.T) {
	c := smallPage(t)
	c.evaluate(`troubled.focus()`)
	c.press("Tab", "ArrowDown", "ArrowDown", "ArrowDown", "End", "ArrowLeft", "Enter")
	c.expect(dialogText+`.startsWith("sound 3.0 on V100")`, "true")
	c.press("Escape", "ArrowUp")
	c.expect(`document.activeElement.textContent`, "partial")
	c.press("Tab")
	c.expect(`document.activeElement.closest("table")`, "null")
	c.expectQuiet()
}

func TestPageCopiesACommandByKeyboard(t *testing.T) {
	c := smallPage(t)
	expectPasted := func(command string) {
		t.Helper()
		c.press("Escape")
		c.evaluate(`filter.focus()`)
		c.edit("paste")
		c.expect(`filter.value`, command)
		c.evaluate(`filter.value = ""; filter.dispatchEvent(new Event("input", {bubbles: true})); troubled.focus()`)
	}
	c.evaluate(`troubled.focus()`)
	c.press("Tab", "Enter", "Tab", "Tab", "Tab", "Enter")
	c.settle()
	c.expect(`document.activeElement.textContent`, "Copied")
	expectPasted("archscan find --pip broken --gpu 6.0,7.0,8.0")
	c.press("Tab", "ArrowDown", "Enter", "Tab", "Tab")
	c.edit("copy")
	expectPasted("archscan find --pip half --gpu 6.0,7.0,8.0 --fail-on partial")
	c.expectQuiet()
}

func TestPageKeepsTheDialogWhileTextIsSelected(t *testing.T) {
	c := smallPage(t)
	corner := object{"x": 2, "y": 2}
	c.click("td.fail")
	c.drag(c.middleOf("dialog p"), corner)
	c.expect(`document.querySelector("dialog").open`, "true")
	c.drag(corner, corner)
	c.expect(`document.querySelector("dialog").open`, "false")
}

func TestPageExplainsAPartition(t *testing.T) {
	c := openInChromium(t, written(t, cluster(t), render.HTML))
	c.click("#overview tr:nth-child(2) td.unknown")
	c.expect(dialogText+`.match(/envs.serve on new|odd1: its GPU has no type/g)`, "envs/serve on new,odd1: its GPU has no type")
	c.press("Escape")
	c.click("#matrix td.partial")
	c.expect(dialogText+`.startsWith("half 2.0 (envs/train) on P100")`, "true")
	c.expectQuiet()
}

func TestPageFiltersAgainAfterBack(t *testing.T) {
	c := smallPage(t)
	c.click("#troubled")
	c.click("#filter")
	c.call("Input.insertText", object{"text": "n"})
	c.load("Page.navigate", object{"url": "about:blank"})
	// history.back() could leave the page before its own answer is sent.
	visited, _ := c.call("Page.getNavigationHistory", object{})["entries"].([]any)
	previous, _ := visited[len(visited)-2].(object)
	c.load("Page.navigateToHistoryEntry", object{"entryId": previous["id"]})
	c.settle()
	c.expect(`[filter.value, troubled.checked]`, "n,true")
	c.expect(visibleRows, "broken 1.0")
}

func TestPagePrintsEverything(t *testing.T) {
	const count, paperWidth = 120, 700
	var packages []string
	for i := range count {
		packages = append(packages, madeUp(fmt.Sprintf("package%03d", i), "1.0", group("sm_70", "_Z3onev")))
	}
	targets := targetsOf(t, "all")
	c := openInChromium(t, pageOf(t, targets, packages...))
	c.click("#filter")
	c.call("Input.insertText", object{"text": "007"})
	c.call("Emulation.setDeviceMetricsOverride", object{"width": paperWidth, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	c.call("Emulation.setEmulatedMedia", object{"media": "print"})
	c.evaluate(`dispatchEvent(new Event("beforeprint"))`)
	onPaper := func(selector string) string {
		return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility() && e.getBoundingClientRect().right <= %d).length`,
			selector, paperWidth)
	}
	c.expect(onPaper("td"), strconv.Itoa(count*len(targets)))
	c.expect(onPaper(".block > dl")+` >= `+strconv.Itoa(count), "true")
	c.expect(onPaper(".block > dl")+` - document.querySelectorAll(".block").length`, "0")
	c.evaluate(`dispatchEvent(new Event("afterprint"))`)
	c.call("Emulation.setEmulatedMedia", object{"media": "screen"})
	c.expect(`document.querySelectorAll(".paper, .block[open]").length`, "0")
	c.expect(visibleRows, "package007 1.0")
	c.expectQuiet()
}

func TestPageOnAPhoneInTheDark(t *testing.T) {
	c := openInChromium(t, pageOf(t, targetsOf(t, "all"), madeUp(strings.Repeat("long", 60), "1.0", group("sm_70", "_Z3onev"))))
	c.call("Emulation.setDeviceMetricsOverride", object{"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": true})
	c.expect(`document.documentElement.scrollWidth`, "360")
	const background = `getComputedStyle(document.body).backgroundColor`
	c.expect(background, "rgb(255, 255, 255)")
	c.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}})
	c.expect(background, "rgb(15, 19, 24)")
}

func TestPageKeepsHostileNamesAsText(t *testing.T) {
	c := openInChromium(t, hostilePage(t))
	c.expect(`document.querySelectorAll("img, svg, iframe, a, [onload], [onerror], script").length`, "1")
	c.expect(visibleRows+`[0].startsWith(`+strconv.Quote(hostileName)+`)`, "true")
	for _, cell := range []string{"td[data-causes='0']", "td[data-causes='39']"} {
		c.click(cell)
		c.expect(`document.querySelector("dialog pre").textContent.trim()`, hostileName)
		c.expect(`document.querySelectorAll("dialog img").length`, "0")
		c.press("Escape")
	}
	c.click(".block + details:not(.block) > summary")
	c.settle()
	c.expect(`[...document.querySelectorAll("main .block[id]")].filter(block => block.checkVisibility()).length`, "40")
	c.expectQuiet()
}

// The page stays quick because the browser lays out few of its cells.
func TestLargePageShowsFewRowsAndFindsAny(t *testing.T) {
	var packages []string
	for i := range 2000 {
		packages = append(packages, madeUp(fmt.Sprintf("package%04d", i), "1.0", group("sm_70 sm_80 compute_80", "_Z3onev")))
	}
	var targets []arch.Target
	for _, gpu := range arch.Catalogue() {
		if len(targets) < 50 && len(gpu.Capabilities) == 1 && strings.HasPrefix(gpu.Name, "Quadro") {
			targets = append(targets, arch.Target{Name: gpu.Name, Capability: gpu.Capabilities[0]})
		}
	}
	c := openInChromium(t, pageOf(t, targets, packages...))
	t.Log("loaded in", c.evaluate(`performance.getEntriesByType("navigation")[0].domComplete`), "ms")
	c.expect(`matrix.querySelectorAll("td").length`, "100000")
	c.expect(visibleRows+".length", "100")
	c.click("#more")
	c.expect(visibleRows+".length", "200")
	c.evaluate(`matrix.parentElement.scrollTop = 500`)
	c.click("#troubled")
	c.expect(`matrix.parentElement.scrollTop`, "0")
	t.Log("filtered in", c.evaluate(`{
		const start = performance.now();
		filter.value = "1999";
		filter.dispatchEvent(new Event("input", {bubbles: true}));
		document.body.offsetHeight;
		performance.now() - start
	}`), "ms")
	c.expect(visibleRows, "package1999 1.0")
	c.click("tr:not(.out) td")
	c.expect(`document.querySelector("dialog .block").innerText.includes("package1999")`, "true")
	c.expectQuiet()
}
