"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { schema, review, noun, cards } = JSON.parse(byId("data").textContent);
const choices = all("#choices button");
const FILE_KIND = noun === "pair" ? "votes" : "marks";
// Nobody reads a card in less time than this, so a quicker vote is the second half of a double press.
const READING_MILLISECONDS = 400;

// Each vote is an entry of its own, under the review and the reviewer, so no tab or person can overwrite another's.
const PREFIX = `activitylabels/${review}/`;
const entryName = (name, item) => `${PREFIX}${item}/${name.normalize().toLowerCase()}`;

// A tab remembers its reviewer in its history, and the votes too if the browser refuses to store them.
// That history outlives the file, so it may be from an earlier review at the same path.
let { reviewer, unstored } = history.state?.review === review ? history.state : { reviewer: "", unstored: {} };
const rememberInTab = () => history.replaceState({ review, reviewer, unstored }, "");
let at = 0;
let readingTimer;

function withStorage(use) {
  try {
    return use(localStorage) ?? true;
  } catch {
    return false;
  }
}

const entries = () => ({ ...withStorage((storage) => ({ ...storage })), ...unstored });

function store(name, value) {
  if (!(name in unstored) && withStorage((storage) => storage.setItem(name, value))) return;
  unstored[name] = value;
  rememberInTab();
}

// The votes are read afresh each time, since another tab may have added some.
function votes(name = reviewer) {
  const stored = entries();
  return cards.map((_, item) => stored[entryName(name, item)]);
}

function firstOpen(from) {
  const item = votes().findIndex((choice, item) => item >= from && !choice);
  return item < 0 ? cards.length : item;
}

function showStart() {
  const names = Object.entries(entries()).flatMap(([entry, name]) => (entry.startsWith(`${PREFIX}name/`) ? [name] : []));
  const button = (name) => ({ type: "button", textContent: `Continue as ${name}`, onclick: () => signIn(name) });
  byId("returning").replaceChildren(...names.map((name) => Object.assign(document.createElement("button"), button(name))));
}

function showReview() {
  const card = cards[at];
  const given = votes();
  const cast = given.filter(Boolean).length;
  const skipped = given.slice(0, at).filter((choice) => !choice).length;
  byId("name").textContent = reviewer;
  byId("item").hidden = byId("next").hidden = !card;
  byId("done").hidden = Boolean(card);
  for (const choice of choices) choice.setAttribute("aria-pressed", given[at] === choice.id);
  byId("ending").textContent = skipped
    ? `That was the last ${noun}, and you skipped ${skipped}. Go back to them, or save the votes that you have.`
    : `You have voted on every ${noun}. Save your votes, and send the file back.`;
  byId("skipped").textContent = `Go to skipped (${skipped})`;
  byId("skipped").hidden = !skipped;
  byId("progress").value = `${card ? `No. ${at + 1} · ` : ""}${cast} of ${cards.length} voted`;
  byId("back").disabled = !at;
  byId("save").disabled = !cast;
}

function show() {
  byId("start").hidden = Boolean(reviewer);
  byId("review").hidden = byId("signed").hidden = !reviewer;
  const kept = withStorage((storage) => storage.length >= 0) && !Object.keys(unstored).length;
  for (const note of all(".keeping")) {
    note.textContent = kept
      ? "Your progress is kept in this browser, so you can close the page and come back."
      : "This browser keeps your progress only while this tab is open, so save your votes before you close it.";
  }
  (reviewer ? showReview : showStart)();
}

function showWhetherThereIsMore() {
  const batch = byId("batch");
  byId("more").hidden = batch.scrollHeight - batch.scrollTop - batch.clientHeight < 16;
}

function pauseVoting() {
  const setPaused = (paused) => choices.forEach((choice) => choice.setAttribute("aria-disabled", paused));
  setPaused(true);
  clearTimeout(readingTimer);
  readingTimer = setTimeout(setPaused, READING_MILLISECONDS, false);
}

function goTo(item) {
  at = Math.min(Math.max(item, 0), cards.length);
  show();
  for (const part of [byId("batch"), ...all("[data-text]")]) {
    part.textContent = cards[at]?.[part.id] || "(empty)";
  }
  byId("batch").scrollTop = 0;
  showWhetherThereIsMore();
  pauseVoting();
  // With the focus off the buttons, a second Enter cannot vote on what has not been read.
  byId(!reviewer ? "reviewer" : cards[at] ? "batch" : "done").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function signIn(name) {
  reviewer = name;
  rememberInTab();
  if (name) store(entryName(name, "name"), name);
  byId("reviewer").value = byId("saved").textContent = "";
  byId("taken").hidden = true;
  goTo(firstOpen(0));
}

function start(name) {
  const known = entries()[entryName(name, "name")];
  if (!known) return signIn(name);
  const cast = votes(known).filter(Boolean).length;
  byId("who").textContent = `${known} has already started in this browser, with ${cast} of ${cards.length} votes. Is that you?`;
  byId("same").onclick = () => signIn(known);
  byId("taken").hidden = false;
}

function vote(choice) {
  if (!cards[at]) return;
  // The pause starts again, so that drumming on a key casts one vote.
  if (choice.getAttribute("aria-disabled") === "true") return pauseVoting();
  const revised = votes()[at];
  store(entryName(reviewer, at), choice.id);
  byId("saved").textContent = "";
  goTo(revised ? at + 1 : firstOpen(at));
}

// This id tells a reviewer's later save from that of someone else who has the same name.
function browserId() {
  const name = `${PREFIX}browser`;
  if (!entries()[name]) store(name, crypto.getRandomValues(new Uint32Array(2)).join("-"));
  return entries()[name];
}

// Each save is at least a second after the last, even if the clock is put back, so each has its own name.
function timeOfSaving() {
  const name = entryName(reviewer, "saved");
  const time = Math.max(Date.now(), Number(entries()[name] ?? 0) + 1000);
  store(name, time);
  return new Date(time).toISOString();
}

function save() {
  const cast = votes().flatMap((choice, item) => (choice ? [{ item, choice }] : []));
  const savedAt = timeOfSaving();
  const text = JSON.stringify({ schema, review, reviewer, browser: browserId(), savedAt, votes: cast }, null, 2);
  const stamp = savedAt.slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `${FILE_KIND}-${reviewer.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").slice(0, 40)}-${cast.length}-of-${cards.length}-${stamp}.json`;
  link.click();
  byId("saved").textContent = `Saved ${cast.length} of ${cards.length} votes as ${link.download}, in your downloads. Send that file back: it replaces any that you saved before.`;
}

// The second click of a slow double-click would land on whatever the first one brought up.
for (const choice of choices) choice.addEventListener("click", (event) => event.detail < 2 && vote(choice));
byId("back").addEventListener("click", () => goTo(at - 1));
byId("next").addEventListener("click", () => goTo(at + 1));
byId("skipped").addEventListener("click", () => goTo(firstOpen(0)));
byId("save").addEventListener("click", save);
byId("leave").addEventListener("click", () => signIn(""));
byId("start").addEventListener("submit", (event) => {
  event.preventDefault();
  start(byId("reviewer").value.trim());
});
byId("reviewer").addEventListener("input", () => (byId("taken").hidden = true));
byId("other").addEventListener("click", () => signIn(""));
byId("batch").addEventListener("scroll", showWhetherThereIsMore);
addEventListener("resize", showWhetherThereIsMore);
addEventListener("storage", show);
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !reviewer) return;
  const choice = choices.find((button) => button.dataset.key === event.key);
  if (choice) vote(choice);
  else if (event.key === "ArrowLeft") goTo(at - 1);
  else if (event.key === "ArrowRight") goTo(at + 1);
});
goTo(firstOpen(0));
