// This script decides which labels the report shows, and in which rows and columns. latest.js draws them.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// These lines unpack the data that html.py packs.

const textOf = (number) => data.texts[number];
const steps = data.steps.map((step) => step.map(textOf)).map(([name, id, production, notes]) => ({ case: name, id, production, notes }));
const cells = JSON.parse(byId("cells").textContent).map(([variant, step, sample, old, extra, reused, request, label, reply, error, prompt, findings], at) => ({
  variant: textOf(variant),
  step: steps[step],
  place: step,
  sample,
  old,
  extra,
  reused,
  request: data.requests[request],
  label: textOf(label),
  reply: textOf(reply),
  error: textOf(error),
  prompt,
  findings: findings.map(([flag, reason]) => ({ flag: textOf(flag), name: textOf(flag).split(":")[0], reason: textOf(reason) })),
  stored: data.stored[at],
}));
const storedOf = (cell) => cells[cell.stored];
const pairsOf = (verdict) => verdict.pairs.map((pair) => pair.map((at) => cells[at]));

// A view has column headings and rows. Each row has a step, a sample, and a cell for each column.

const flagSet = (cell) => (!cell ? "absent" : cell.error ? "error" : cell.findings.map((it) => it.name).join());
const hasFlag = (cell, flag) => (flag === "*" || flag === "any flag" ? flagSet(cell) : cell.findings.some((it) => it.name === flag));

function isChosen(cell, { onlyCase, variants, samples }) {
  return (
    (!onlyCase || cell.step.case === onlyCase) &&
    (!variants.length || variants.includes(cell.variant)) &&
    (!samples.length || samples.includes(cell.sample))
  );
}

const isFound = (cell, search) =>
  !search || [cell?.label, cell?.error, cell?.step.case].some((text) => text?.toLowerCase().includes(search));

// The chosen labels are grouped into rows. Ticked samples share a row.
const rowKey = (cell, { samples }) => (samples.length ? cell.place : `${cell.place}/${cell.sample}`);

function chosenRows(filters) {
  const rows = new Map();
  for (const cell of cells.slice(0, data.tabled).filter((cell) => isChosen(cell, filters))) {
    const key = rowKey(cell, filters);
    (rows.get(key) ?? rows.set(key, []).get(key)).push(cell);
  }
  return rows;
}

// In a gated run a label has changed if its flags differ from its old label's, and otherwise if they differ within its row.
const hasChanged = (cell, old, row = []) =>
  data.gated ? flagSet(cell) !== flagSet(old) : row.some((other) => flagSet(other) !== flagSet(cell));

function sideBySide(groups, { variants, samples }) {
  const columns = (variants.length ? variants : data.variants).flatMap((variant) =>
    (samples.length ? samples : [0]).map((sample) => ({ variant, sample, heading: sample ? `${variant} #${sample}` : variant })),
  );
  const isIn = ({ variant, sample }) => (cell) => cell.variant === variant && (!sample || cell.sample === sample);
  const rows = groups.map((group) => ({
    step: group[0].step,
    sample: samples.length ? 0 : group[0].sample,
    cells: columns.map((column) => group.find(isIn(column))),
  }));
  return { headings: columns.map((column) => column.heading), rows, noun: "row" };
}

// This view gives each label a row of its own, so that none is off to the side.
function oneByOne(pairs) {
  const withOld = pairs.some(([old]) => old);
  const rows = pairs.map(([old, cell]) => ({ step: cell.step, sample: cell.sample, cells: withOld ? [old, cell] : [cell] }));
  const mixed = new Set(pairs.map(([, cell]) => cell.variant)).size > 1;
  const only = mixed || !pairs.length ? "" : pairs[0][1].variant;
  return { headings: withOld ? ["old", "new"] : [only || "label"], rows, noun: "label", listed: true, mixed };
}

function viewOf(filters) {
  const { verdict, flag, search, changed, variants } = filters;
  // A verdict is about one variant, so its labels are set against those of every other.
  const rows = chosenRows(verdict ? { ...filters, variants: [] } : filters);
  const isWanted = (cell, old) =>
    (isFound(cell, search) || isFound(old, search)) && (!changed || hasChanged(cell, old, rows.get(rowKey(cell, filters))));
  if (verdict) {
    const pairs = pairsOf(verdict).filter(([old, cell]) => isChosen(cell, filters) && isWanted(cell, old));
    return oneByOne(pairs.sort(([, one], [, other]) => one.place - other.place));
  }
  const matches = (cell) => (!flag || hasFlag(cell, flag)) && isWanted(cell, storedOf(cell));
  if (!flag || variants.length) return sideBySide([...rows.values()].filter((row) => row.some(matches)), filters);
  return oneByOne([...rows.values()].flat().filter(matches).map((cell) => [storedOf(cell), cell]));
}
