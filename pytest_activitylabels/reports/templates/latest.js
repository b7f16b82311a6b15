// This script draws the views of latest-views.js, and handles the filters, links and keys that move between them.
"use strict";
const form = byId("filters");
const pane = byId("pane");
const CELLS_A_PAGE = 300;

// Strings become text nodes here, and nothing on this page is ever parsed as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(2).filter((child) => child));
  return made;
}

const soft = (tag, text) => text && element(tag, { className: "soft" }, text);

function flagsOf(cell, wanted) {
  const chips = cell.findings.map(({ flag, name, reason = "" }) => {
    const className = name === wanted ? "flag wanted" : "flag";
    return element("span", { className: "finding" }, element("span", { className, title: reason }, flag), " ", soft("small", reason));
  });
  return [chips, cell.error && element("span", { className: "flag error" }, cell.error)];
}

// A browser refuses the clipboard to a page that is served without HTTPS, so the text is then selected instead.
async function copy(button, source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: copy it now";
  }
}

function requestPart(heading, text, { copyable, cell } = {}) {
  if (text === undefined) return;
  const source = element("pre", {}, text);
  const onclick = (event) => copy(event.target, source);
  const button = copyable && element("button", { className: "copy", onclick }, `Copy the ${heading.toLowerCase()}`);
  return element("section", {}, element("h4", {}, heading, button), source, cell && flagsOf(cell));
}

const drawName = (cell) => (cell.extra ? "extra draw" : `sample ${cell.sample}`);

function showRequest(cell, old) {
  const [instruction, ...examples] = cell.request.map(textOf);
  const { step } = cell;
  const pieces = cell.prompt.map(textOf);
  const prompt = (pieces.length > 1 ? `${pieces.slice(0, -1).join("\n- ")}\n\n` : "") + (pieces.at(-1) ?? "Not stored with this run.");
  byId("request-title").textContent = [cell.variant, ...new Set([step.case, step.id]), drawName(cell)].join(" · ");
  byId("request").lastElementChild.replaceWith(
    element(
      "div",
      {},
      requestPart(cell.old ? "Old label" : "Label", cell.label ?? "", { cell }),
      old && requestPart("Old label", old.label, { cell: old }),
      requestPart("Raw reply", cell.reply),
      requestPart("Label in production", step.production),
      requestPart("Prompt", prompt, { copyable: pieces.length }),
      requestPart("Instruction", instruction, { copyable: true }),
      examples.map((text, at) => requestPart(at % 2 ? "Example label" : "Example prompt", text)),
    ),
  );
  byId("request").showModal();
  byId("request").scrollTo(0, 0);
}

function highlighted(text = "", search = "") {
  const at = search ? text.toLowerCase().indexOf(search) : -1;
  const end = at + search.length;
  return at < 0 ? text : [text.slice(0, at), element("mark", {}, text.slice(at, end)), text.slice(end)];
}

function cellButton(cell, old, view, { flag, search }) {
  const marked = flag && !cell.old && hasFlag(cell, flag);
  return element(
    "button",
    { className: marked ? "cell match" : "cell", onclick: () => showRequest(cell, old) },
    view.mixed && soft("small", cell.variant),
    element("span", { className: "label" }, highlighted(cell.label, search)),
    flagsOf(cell, flag),
    !view.listed && old && old.label !== cell.label && element("small", { className: "was soft" }, "was: ", highlighted(old.label, search)),
    !view.listed && cell.reused && soft("small", "reused"),
  );
}

function rowHeading({ step, sample, cells }, view) {
  const title = "The gate drew this after the planned samples, to check a suspect. It counts toward no threshold.";
  const draw = cells.at(-1)?.extra ? element("small", { className: "extra", title }, "extra draw") : data.sampled && sample && soft("small", `#${sample}`);
  const place = [view.compact && step.case, step.id !== step.case && step.id].filter(Boolean).join(" / ");
  return element("th", { scope: "row" }, place, draw);
}

// This starts a table, and returns a function that draws its next rows and says whether any are left.
function startTable(table, view, filters) {
  const body = element("tbody", {});
  const headings = ["step", ...view.headings].map((text) => element("th", { scope: "col" }, text));
  table.replaceChildren(element("thead", {}, element("tr", {}, headings)), body);
  table.style.setProperty("--columns", view.headings.length);
  table.classList.toggle("reasons", view.headings.length <= 3);
  const wide = (className, ...parts) => element("tr", { className }, element("td", { colSpan: headings.length }, element("div", {}, ...parts)));
  let drawn = 0;
  return (count) => {
    for (const row of view.rows.slice(drawn, drawn + count)) {
      const { step } = row;
      if (step.case !== view.rows[drawn++ - 1]?.step.case && !view.compact) {
        body.append(wide("case", element("h3", { title: step.case }, step.case)));
        if (step.notes && !view.listed) body.append(wide("notes", soft("small", step.notes)));
      }
      const oldOf = (cell) => (cell.old ? undefined : view.listed ? row.cells.at(-2) : storedOf(cell));
      const columns = row.cells.map((cell) => element("td", {}, cell && cellButton(cell, oldOf(cell), view, filters)));
      if (step.production && !view.listed) body.append(wide("production", soft("small", `In production: ${step.production}`)));
      body.append(element("tr", { className: "row" }, rowHeading(row, view), columns));
    }
    return drawn < view.rows.length;
  };
}

let showMore;

function chosenFilters() {
  const values = new FormData(form);
  const show = values.get("show");
  const verdict = data.verdicts.find((it) => it.name === show);
  return {
    verdict,
    flag: verdict ? verdict.flag : show,
    search: values.get("search").trim().toLowerCase(),
    onlyCase: values.get("case"),
    changed: values.has("changed"),
    variants: values.getAll("variant"),
    samples: values.getAll("sample").map(Number),
  };
}

function applyFilters() {
  const filters = chosenFilters();
  const view = viewOf(filters);
  const draw = startTable(byId("cases"), view, filters);
  const count = view.rows.length;
  form.elements.count.value = count ? `${count.toLocaleString("en")} ${view.noun}${count === 1 ? "" : "s"}` : "Nothing matches";
  byId("clear").disabled = !addressOfFilters();
  showMore = () => (byId("more").hidden = !draw(Math.ceil(CELLS_A_PAGE / view.headings.length)));
  showMore();
  pane.scrollTo(0, 0);
}

function goToFirstResult() {
  pane.querySelector(".match")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("labels").scrollIntoView();
}

// The focus follows each link, so that the keyboard and a screen reader go on from where it leads.
function goTo(section) {
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

// The filters live in the address, so they outlive a reload, and a plain link can set them.

const addressOfFilters = () => String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = wanted.has(box.name, box.value);
  for (const select of form.querySelectorAll("select")) {
    select.value = wanted.get(select.name);
    if (select.selectedIndex < 0) select.value = "";
  }
  form.elements.search.value = wanted.get("search") ?? "";
  applyFilters();
  if (!location.hash) return;
  const section = byId(location.hash.slice(1));
  goTo(section ?? byId("labels"));
  if (!section) goToFirstResult();
}

function followForm() {
  history.replaceState(null, "", `#${addressOfFilters() || "labels"}`);
  applyFilters();
  goToFirstResult();
}

form.addEventListener("input", followForm);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  moveByRow(1);
});
byId("clear").addEventListener("click", () => {
  form.reset();
  followForm();
  goTo(byId("labels"));
});
addEventListener("hashchange", followAddress);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.closest("nav")) {
    // The menu leaves the address alone, since that holds the filters.
    event.preventDefault();
    goTo(byId(link.hash.slice(1)));
  } else if (link?.hash === location.hash) {
    event.preventDefault();
    followAddress();
  }
});

// The rest of this script handles the keys and starts the page.

function moveByRow(step) {
  const from = document.activeElement.closest("#cases td");
  if (step > 0 && from && !byId("more").hidden && !from.parentElement.nextElementSibling) showMore();
  const rows = [...pane.querySelectorAll(".row")];
  if (!from) {
    const top = pane.querySelector("thead th").getBoundingClientRect().bottom + (pane.querySelector(".case")?.offsetHeight ?? 0);
    const row = rows.find((row) => row.getBoundingClientRect().top >= top - 1);
    return (row?.querySelector(".match") ?? row?.querySelector(".cell"))?.focus();
  }
  const at = rows.indexOf(from.parentElement);
  const onward = step > 0 ? rows.slice(at + 1) : rows.slice(0, at).reverse();
  onward.find((row) => row.cells[from.cellIndex].firstChild)?.cells[from.cellIndex].firstChild.focus();
}

// A browser leaves a focused cell where it is if any of it shows, even under the step column.
pane.addEventListener("keyup", () => document.activeElement.closest(".cell")?.scrollIntoView({ block: "nearest", inline: "nearest" }));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, [type=search]")) return;
  const action = { "/": () => form.elements.search.focus(), j: () => moveByRow(1), k: () => moveByRow(-1) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

byId("more").addEventListener("click", () => showMore());
new IntersectionObserver(([entry]) => entry.isIntersecting && showMore(), { root: pane, rootMargin: "400px" }).observe(byId("more"));
// The name of the case sticks just under the column names, whose height depends on how they wrap.
new ResizeObserver(() => pane.style.setProperty("--head", `${byId("cases").tHead.getBoundingClientRect().height}px`)).observe(byId("cases"));
for (const table of document.querySelectorAll("[data-examples]")) {
  const examples = data.examples[table.dataset.examples];
  startTable(table, { ...oneByOne(pairsOf(examples)), compact: true }, examples)(examples.pairs.length);
}
followAddress();
