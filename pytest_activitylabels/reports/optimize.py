"""The report of an optimization says what was tried, and what the held-out cases showed."""

import difflib
import shlex
from collections.abc import Iterator

from ..analysis.finalist import Finalist, Optimized
from ..analysis.holdout import Holdout
from ..analysis.race import LabelPair
from ..corpus.variants import Variant
from ..records.record import Record
from ..support.text import counted, dollars, percent, points, shortened
from .lines import Line, aligned, verdict_lines

_CANDIDATES_SHOWN = 40
_PAIRS_SHOWN = 10
_EVIDENCE_SHOWN = 3


def holdout_line(holdout: Holdout) -> Line:
    return Line(f"{counted(len(holdout.search), 'case')} to search on, and {len(holdout.held_out):,} held out")


def optimization_lines(found: Optimized) -> Iterator[Line]:
    yield from _race(found)
    if finalist := found.finalist:
        yield from _edit(found.original, finalist)
        yield from _side_by_side(finalist.pairs)
        yield from _held_out(finalist)
    yield Line("")
    yield from (Line(line, "yellow") for note in found.notes for line in f"note: {note}".split("\n"))
    yield _answer(found)
    refused = "" if found.won else ": the finalist, in case you accept what the gate found"
    yield from (Line(f"wrote {path}{refused}") for path in found.written)
    yield Line(f"wrote {found.run.path}")
    if finalist and any(pair.old.label != pair.new.label for pair in finalist.pairs):
        names = f"{found.original.name},{finalist.candidate.variant.name}"
        command = shlex.join(["activitylabels", "review", str(found.run.path), "--variants", names])
        yield Line(f"For a blind review of the held-out labels: {command}")
    if found.resumable:
        yield Line("To ask only for what is missing, run again with --resume.", "yellow")


def _answer(found: Optimized) -> Line:
    original, finalist = found.original.name, found.finalist
    if found.stopped:
        return Line(f"STOPPED without an answer: {found.stopped}", "red")
    if not finalist:
        aim = "was shorter and looked as good" if found.goal == "cost" else "looked better"
        tried = counted(len(found.standings), "candidate")
        return Line(f"No winner: of {tried}, none {aim} on the search cases. Keep {original}.", "bold")
    if not finalist.won:
        why = "; ".join(finalist.ruling.objections) or "it did not pass the gate"
        return Line(f"No winner: the finalist failed on the held-out cases, since {why}. Keep {original}.", "bold")
    claim = f"shorter than {original}, and no worse" if found.goal == "cost" else f"better than {original}"
    return Line(f"Winner: {finalist.candidate.variant.name} is {claim} on the held-out cases.", "green")


def _race(found: Optimized) -> Iterator[Line]:
    standings = found.standings
    names = sorted(standings, key=lambda name: (-len(standings[name].flags.new), standings[name].flags.rise))
    if not names:
        return
    yield Line("The race, on the search cases. These figures choose a finalist, and prove nothing.", "bold")
    rows = [
        [
            name.removeprefix(f"{found.original.name}~"),
            f"{len(standings[name].flags.new):,}",
            points(standings[name].flags.rise),
            "loses meaning" * standings[name].loses_meaning,
        ]
        for name in names[:_CANDIDATES_SHOWN]
    ]
    yield from aligned([["candidate", "labels", "flags per 100 labels", ""], *rows])
    if len(names) > len(rows):
        yield Line(f"…and {len(names) - len(rows):,} more")


def _edit(original: Variant, finalist: Finalist) -> Iterator[Line]:
    variant = finalist.candidate.variant
    yield Line("")
    yield Line(f"The finalist: {'+'.join(edit.name for edit in finalist.candidate.edits)}", "bold")
    for line in difflib.ndiff(list(original.sentences.values()), list(variant.sentences.values())):
        if line[0] in "-+":
            yield Line(f"  {line}", "red" if line[0] == "-" else "green")
    if variant.history != original.history:
        yield Line(f"  history: {original.history} → {variant.history}")
    for sign, ours, theirs in (("-", original, variant), ("+", variant, original)):
        for example in (it for it in ours.examples if it not in theirs.examples):
            yield Line(f"  {sign} example: {shortened(' '.join(example.prompt.split()), 60)} → {example.label}")


def _side_by_side(pairs: list[LabelPair]) -> Iterator[Line]:
    """Show the first label of each case, whatever it is, so that the reader sees no chosen ones."""
    firsts: dict[str, LabelPair] = {}
    for pair in pairs:
        firsts.setdefault(pair.new.case_id, pair)
    yield Line("")
    yield Line("The first labels on the held-out cases. Read them: flags do not see everything.", "bold")
    for old, new in list(firsts.values())[:_PAIRS_SHOWN]:
        yield from (Line(f"  {new.place}"), Line(f"    old: {_label(old)}"), Line(f"    new: {_label(new)}"))


def _label(record: Record) -> str:
    if record.label is None:
        return f"(error: {shortened(str(record.error), 100)})"
    return shortened(record.label, 100) + (f" ⚑ {', '.join(record.flags)}" if record.flags else "")


def _held_out(finalist: Finalist) -> Iterator[Line]:
    old, new, standing, ruling = finalist.old, finalist.new, finalist.standing, finalist.ruling
    labels, cases = len(finalist.pairs), len(set(standing.flags.cases))
    yield Line("")
    yield Line(f"Held out: {counted(labels, 'fresh label')} from each, on {counted(cases, 'case')}", "bold")
    rows = [["", "original", "finalist", "change [95% interval]"]]
    for name, score, interval in (
        ("flags per 100 labels", standing.flags, ruling.flags),
        ("  of meaning", standing.meaning, ruling.meaning),
    ):
        rows.append([name, *(f"{sum(it) * 100 / labels:.1f}" for it in (score.old, score.new)), interval.in_points])
    rows += [
        ["clean labels", percent(old.clean / labels), percent(new.clean / labels), ""],
        ["tokens a label", f"{old.tokens_per_label:,.0f}", f"{new.tokens_per_label:,.0f}", ""],
        ["cost of 1,000 labels", dollars(old.dollars_per_thousand), dollars(new.dollars_per_thousand), ""],
    ]
    yield from aligned(rows)
    yield from verdict_lines((it._replace(labels=it.labels[:_EVIDENCE_SHOWN]) for it in finalist.gate), evidence=True)
    for verdict in finalist.thresholds if finalist.won else ():
        yield Line(f"note: past a threshold of the original: {verdict.message}", "yellow")
