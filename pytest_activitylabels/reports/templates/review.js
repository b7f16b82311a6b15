"use strict";
const byId = (id) => document.getElementById(id);
const { review, cards } = JSON.parse(byId("data").textContent);
const CHOICES = { 1: "left", 2: "right", 0: "tie" };
const storageKey = `activitylabels-${review}`;

// Votes outlive a reload in the tab's history, and the tab itself where the browser allows storage for a local file.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const votes = history.state ?? withStorage((storage) => JSON.parse(storage.getItem(storageKey))) ?? {};
let at = cards.findIndex((_, item) => !votes[item]);
if (at < 0) at = cards.length;

function show() {
  const card = cards[at];
  byId("pair").hidden = byId("tie").hidden = byId("next").hidden = !card;
  byId("done").hidden = Boolean(card);
  for (const part of card ? ["batch", "left", "right"] : []) byId(part).textContent = card[part] || "(empty)";
  for (const choice of Object.values(CHOICES)) byId(choice).setAttribute("aria-pressed", votes[at] === choice);
  const cast = Object.keys(votes).length;
  byId("progress").value = `${card ? `Pair ${at + 1} · ` : ""}${cast} of ${cards.length} voted`;
  byId("back").disabled = !at;
  byId("download").disabled = !cast;
}

function move(step) {
  at = Math.min(Math.max(at + step, 0), cards.length);
  show();
}

function vote(choice) {
  if (!cards[at]) return;
  votes[at] = choice;
  history.replaceState(votes, "");
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify(votes)));
  move(1);
}

function save(event) {
  event.preventDefault();
  const reviewer = byId("reviewer").value.trim();
  const cast = Object.entries(votes).map(([item, choice]) => ({ item: Number(item), choice }));
  const text = JSON.stringify({ schema: "activitylabels-votes-v1", review, reviewer, votes: cast }, null, 2);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `votes-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-")}.json`;
  link.click();
}

for (const choice of Object.values(CHOICES)) byId(choice).addEventListener("click", () => vote(choice));
byId("back").addEventListener("click", () => move(-1));
byId("next").addEventListener("click", () => move(1));
byId("save").addEventListener("submit", save);
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input")) return;
  if (CHOICES[event.key]) vote(CHOICES[event.key]);
  else if (event.key === "ArrowLeft") move(-1);
  else if (event.key === "ArrowRight") move(1);
});
show();
