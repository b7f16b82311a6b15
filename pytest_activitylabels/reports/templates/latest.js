"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters").elements;
const more = document.getElementById("more");
const CELLS_A_PAGE = 600;
let pending = [];
let table = null;

// Strings become text nodes here, and nothing on this page is ever parsed as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child));
  return made;
}

const flagName = (flag) => flag.split(":")[0];
const flagSet = (cell) => (!cell ? "absent" : cell.error ? "error" : (cell.flags ?? []).map(flagName).join());
const shownColumns = () => data.variants.flatMap((name, at) => (["", name].includes(filters.variant.value) ? [at] : []));

function matches(cells, columns) {
  const shown = columns.map((at) => cells[at]).filter((cell) => cell);
  const flag = filters.flag.value;
  const flagged = (cell) => (flag === "*" ? flagSet(cell) : cell.flags?.map(flagName).includes(flag));
  if (!shown.length || (flag && !shown.some(flagged))) return false;
  if (!filters.changed.checked) return true;
  if (data.gated) return shown.some((cell) => flagSet(cell) !== flagSet(cell.before));
  return new Set(cells.map(flagSet)).size > 1;
}

function showRequest(title, variant, cell) {
  const request = data.requests[variant];
  const part = (heading, text) => [element("p", { className: "soft" }, heading), element("pre", {}, text)];
  const dialog = document.getElementById("request");
  dialog.lastElementChild.replaceChildren(
    element("h3", {}, title),
    ...part(cell.label === undefined ? "Error" : "Label", cell.label ?? cell.error),
    ...part("Prompt", cell.prompt?.map((at) => data.texts[at]).join("") ?? "Not stored with this run."),
    ...(request ? part("Instruction", request.instruction) : []),
    ...(request?.examples ?? []).flatMap((example) => [...part("Example prompt", example.prompt), ...part("Example label", example.label)]),
  );
  dialog.showModal();
}

function cellButton(title, variant, cell) {
  const before = cell.before && cell.before.label !== cell.label && `was: ${cell.before.label.slice(0, 200)}`;
  return element(
    "button",
    { className: "cell", onclick: () => showRequest(`${title} · ${variant}`, variant, cell) },
    element("span", { className: "label" }, cell.label),
    ...(cell.flags ?? []).map((flag) => element("span", { className: "flag", title: data.rules[flagName(flag)] ?? "" }, flag)),
    cell.error && element("span", { className: "flag error" }, cell.error),
    before && element("small", { className: "soft" }, before),
    cell.reused && element("small", { className: "soft" }, "reused"),
  );
}

function startTable(source, columns) {
  const production = source.rows.some((row) => row[2]);
  const headings = ["step", production && "production", ...columns.map((at) => data.variants[at])];
  const head = element("tr", {}, ...headings.map((text) => text && element("th", { scope: "col" }, text)));
  const body = element("tbody", {});
  const notes = source.notes && element("p", { className: "soft" }, source.notes);
  const grid = element("table", {}, element("thead", {}, head), body);
  document.getElementById("cases").append(element("section", { className: "card" }, element("h3", {}, source.id), notes, grid));
  return { source, body, production, sampled: source.rows.some((row) => row[1] > 1) };
}

function showPage() {
  const columns = shownColumns();
  for (const [source, [step, sample, production, cells]] of pending.splice(0, Math.ceil(CELLS_A_PAGE / columns.length))) {
    if (table?.source !== source) table = startTable(source, columns);
    const name = table.sampled ? `${step} #${sample}` : step;
    const button = (at) => cells[at] && cellButton(`${source.id} · ${name}`, data.variants[at], cells[at]);
    table.body.append(
      element(
        "tr",
        {},
        element("th", { scope: "row" }, name),
        table.production && element("td", { className: "soft" }, production),
        ...columns.map((at) => element("td", {}, button(at))),
      ),
    );
  }
  more.hidden = !pending.length;
}

function applyFilters() {
  const columns = shownColumns();
  const sources = data.cases.filter((source) => ["", source.id].includes(filters.case.value));
  pending = sources.flatMap((source) => source.rows.filter((row) => matches(row[3], columns)).map((row) => [source, row]));
  const total = data.cases.reduce((sum, source) => sum + source.rows.length, 0);
  filters.count.value = `${pending.length.toLocaleString("en")} of ${total.toLocaleString("en")} rows`;
  table = null;
  document.getElementById("cases").replaceChildren();
  showPage();
}

function moveByRow(step) {
  const rows = [...document.querySelectorAll("#cases tbody tr")];
  const column = document.activeElement.closest("td")?.cellIndex;
  const row = rows[rows.indexOf(document.activeElement.closest("tr")) + step];
  (row?.cells[column]?.querySelector("button") ?? row?.querySelector("button"))?.focus();
}

document.getElementById("filters").addEventListener("change", applyFilters);
document.getElementById("filters").addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showPage);
new IntersectionObserver(([entry]) => entry.isIntersecting && showPage(), { rootMargin: "400px" }).observe(more);
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("select, dialog")) return;
  const action = { "/": () => filters.flag.focus(), j: () => moveByRow(1), k: () => moveByRow(-1) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});
applyFilters();
