
"use strict";
// The page is whole without this. It adds the filter, the keys, and what a click on a cell shows.
const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
if (matrix) {
  const step = 100;
  const rows = [...matrix.tBodies[0].rows];
  const names = rows.map((row) => row.cells[0].textContent.toLowerCase());
  const headings = [...matrix.tHead.rows[0].cells];
  const gpuName = (column) => headings[column].firstChild.textContent;
  const dialog = document.querySelector("dialog");
  const sheet = document.styleSheets[0];
  const ownRules = sheet.cssRules.length;
  let limit = step;
  let shown = [];
  // current is the one cell that Tab stops at.
  let current = null;

  const chosenColumn = () => Number(byId("gpu").value);
  const isTroubled = (cell) => ["partial", "unknown", "fail"].includes(cell.className);

  function setCurrent(cell) {
    current?.removeAttribute("tabindex");
    current = cell;
    current?.setAttribute("tabindex", "0");
  }

  function applyFilters() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    const column = chosenColumn();
    const onlyTroubled = byId("troubled").checked;
    const hasTrouble = (row) => (column ? isTroubled(row.cells[column]) : [...row.cells].some(isTroubled));
    const matching = rows.filter((row, i) => words.every((word) => names[i].includes(word)) && (!onlyTroubled || hasTrouble(row)));
    shown = matching.slice(0, limit);
    const isShown = new Set(shown);
    rows.forEach((row) => row.classList.toggle("out", !isShown.has(row)));
    if (sheet.cssRules.length > ownRules) sheet.deleteRule(ownRules);
    if (column) sheet.insertRule(`#matrix tr > :not(:first-child, :nth-child(${column + 1})) { display: none }`, ownRules);
    const count = (n) => n.toLocaleString("en");
    byId("count").textContent = matching.length
      ? `Showing ${count(shown.length)} of ${count(matching.length)}. Click a cell, or press Enter on it, to see why.`
      : "No package matches.";
    byId("more").hidden = shown.length === matching.length;
    setCurrent(shown[0]?.cells[column || 1]);
  }

  function explain(cell) {
    byId("cell-title").textContent = `${cell.parentElement.cells[0].textContent} on ${gpuName(cell.cellIndex)}`;
    const meaning = cell.textContent === "unused" ? "cannot run, but is not called" : byId(`means-${cell.className}`).textContent;
    const line = document.createElement("p");
    line.textContent = `${cell.textContent}: ${meaning}. GPU: ${headings[cell.cellIndex].title}.`;
    const blocks = (cell.dataset.findings?.split(" ") ?? []).map((number) => {
      const source = byId(`f${number}`);
      const holder = document.createElement("div");
      holder.innerHTML = source.localName === "noscript" ? source.textContent : source.outerHTML;
      const block = holder.firstChild;
      block.removeAttribute("id");
      [block, ...block.querySelectorAll("details")].forEach((details) => (details.open = true));
      return block;
    });
    dialog.lastElementChild.replaceChildren(line, ...blocks);
    dialog.showModal();
  }

  function neighbour(cell, key) {
    const [row, column] = [shown.indexOf(cell.parentElement), cell.cellIndex];
    const [first, last] = chosenColumn() ? [column, column] : [1, headings.length - 1];
    const place = {
      ArrowUp: [row - 1, column], ArrowDown: [row + 1, column], ArrowLeft: [row, column - 1], ArrowRight: [row, column + 1],
      PageUp: [row - 10, column], PageDown: [row + 10, column], Home: [row, first], End: [row, last],
    }[key];
    const within = (n, low, high) => Math.min(Math.max(n, low), high);
    return place && shown[within(place[0], 0, shown.length - 1)].cells[within(place[1], first, last)];
  }

  matrix.addEventListener("click", (event) => {
    const cell = event.target.closest("td");
    if (!cell) return;
    setCurrent(cell);
    cell.focus();
    explain(cell);
  });
  matrix.addEventListener("keydown", (event) => {
    if (event.target !== current || event.altKey || event.metaKey) return;
    const next = neighbour(current, event.key);
    if (next) {
      setCurrent(next);
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") {
      explain(current);
    } else {
      return;
    }
    event.preventDefault();
  });
  dialog.addEventListener("click", (event) => {
    const box = dialog.getBoundingClientRect();
    const isOutside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
    if (event.target === dialog && isOutside) dialog.close();
  });
  byId("filters").addEventListener("input", () => {
    limit = step;
    applyFilters();
  });
  byId("more").addEventListener("click", () => {
    const firstNew = shown.length;
    limit *= 2;
    applyFilters();
    setCurrent(shown[firstNew].cells[chosenColumn() || 1]);
    current.focus();
  });

  for (let column = 1; column < headings.length; column++) byId("gpu").add(new Option(gpuName(column), column));
  matrix.setAttribute("role", "grid");
  byId("filters").hidden = false;
  applyFilters();
}
