"""How often `activitylabels optimize` names a winner in seeded worlds where the truth is known, beside `gepa`.

    python -m benchmarks.optimize [TRIALS] [PART...]    # the parts are worlds, engine and budgets

Only the model is simulated. `gepa` runs at its defaults, and is handed the same 21 edits in a random order.
"""

import contextlib
import random
import statistics
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import gepa

from pytest_activitylabels import Check, Reply
from pytest_activitylabels.analysis.holdout import hold_out
from pytest_activitylabels.analysis.proposals import Candidate
from pytest_activitylabels.api import optimize
from pytest_activitylabels.api.search import Search
from pytest_activitylabels.corpus.ablation import PromptEdit, edited, single_edits
from pytest_activitylabels.corpus.instructions import split_sentences
from pytest_activitylabels.corpus.loading import load_corpus
from pytest_activitylabels.corpus.project import ProjectCode
from pytest_activitylabels.corpus.variants import Variant
from pytest_activitylabels.sweep.selection import SweepOptions

from .common import row, table

SENTENCES = [f"Follow rule {letter}." for letter in "abcdefghijk"]
SUBJECTS = [f"{first}{second}ware" for first in ("bil", "cor", "dun", "fal", "gim") for second in "bdfgkmpt"]
ORIGINAL = Variant(name="shipping", instruction=" ".join(SENTENCES), sentences=split_sentences(" ".join(SENTENCES)))
LABELS = 1500
FIRST_SEED = 1000
"""The seeds below this one were used while the search was being written."""


class World(NamedTuple):
    """The chances of a fault of form and of meaning, before and after the one edit that matters."""

    title: str
    form: tuple[float, float] = (0.4, 0.1)
    meaning: tuple[float, float] = (0, 0)
    repeats: bool = False
    """Each prompt always gives a case the same label, as at temperature 0."""
    uneven: bool = False
    """Cases differ, so that a case's chance of a fault is from a quarter to seven quarters of the mean."""
    only_searched: bool = False
    says_nothing: bool = False


ONE_GOOD_EDIT = World("One edit lowers a flag from 40% to 10%")
WORLDS = [
    World("All prompts are equal", form=(0.4, 0.4)),
    World("The same, at temperature 0", form=(0.4, 0.4), repeats=True),
    ONE_GOOD_EDIT,
    World("The same, with uneven cases and 5% flags of meaning", meaning=(0.05, 0.05), uneven=True),
    World("An edit gains that, and meaning goes from 5% to 15%", meaning=(0.05, 0.15)),
    World("An edit gives flagless labels that say nothing", says_nothing=True),
    World("An edit helps only the search cases", only_searched=True),
]


class Simulation:
    """One trial of a world. It is also the plugin that gives the product its model and a flag of meaning."""

    def __init__(self, world, seed, cases):
        self.world, self.seed = world, seed
        chance = random.Random(seed)
        self.harmful = chance.choice(SENTENCES)
        self.hardness = {subject: chance.uniform(0.25, 1.75) if world.uneven else 1 for subject in SUBJECTS}
        holdout = hold_out(cases, seed)
        self.searched, self.held_out = ([case.id for case in half] for half in holdout[:2])

    def has_the_edit(self, instruction):
        return self.harmful not in instruction

    def true_rise(self, instruction):
        """Return the true change in flags for each label, on new cases."""
        world = self.world
        changed = self.has_the_edit(instruction) and not world.only_searched
        return changed * (world.form[1] - world.form[0] + world.meaning[1] - world.meaning[0])

    def label(self, instruction, examples, subject, sample):
        world = self.world
        changed = self.has_the_edit(instruction) and (subject in self.searched or not world.only_searched)
        if changed and world.says_nothing:
            return "Did all of it just now"
        chance = random.Random(f"{self.seed} {instruction} {examples} {subject} {world.repeats or sample}")
        verb = "Misread" if chance.random() < world.meaning[changed] else "Found"
        return f"{verb} {subject} running hot" + "." * (chance.random() < world.form[changed] * self.hardness[subject])

    def pytest_activitylabels_model(self, model_id):
        async def answer(request):
            subject = next(it for it in SUBJECTS if it in request.prompt)
            return Reply(self.label(request.system, request.examples, subject, request.sample), 100, 10)

        return answer

    def pytest_activitylabels_checks(self):
        return {"misread": Misread}


class Misread(Check):
    name, aspect = "misread", "meaning"

    def __call__(self, context):
        return context.label.startswith("Misread")


def write_corpus(folder):
    (folder / "cases").mkdir(parents=True)
    (folder / "variants.yaml").write_text(f"variants:\n  shipping:\n    instruction: {ORIGINAL.instruction}\n")
    for subject in SUBJECTS:
        step = f"calls: [{{tool: shell, input: probe, output: {subject} is running hot}}]"
        (folder / "cases" / f"{subject}.yaml").write_text(f"steps:\n  - {step}\n")
    return list(load_corpus(folder).cases.values())


def run_product(simulation, corpus, labels=LABELS):
    with (
        tempfile.TemporaryDirectory() as results,
        mock.patch.object(optimize, "load_project_code", return_value=ProjectCode(corpus, [simulation])),
    ):
        options = SweepOptions(corpus, Path(results), models=["simulated"])
        with contextlib.closing(optimize.Optimization(options, {"seed": simulation.seed, "max_labels": labels})) as it:
            found = it.run()
    assert not found.stopped, found.stopped
    return found


class GepaAdapter:
    """`score` takes an instruction, a case and a sample number, and says whether the label is clean."""

    def __init__(self, score, seed):
        self._score, self._samples = score, Counter()
        self._edits, self._chance = [], random.Random(seed)

    def evaluate(self, batch, candidate, capture_traces=False):
        text = candidate["instruction"]
        self._samples.update((text, case) for case in batch)
        scores = [float(self._score(text, case, self._samples[text, case])) for case in batch]
        return gepa.EvaluationBatch(scores, scores, scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"instruction": [{"score": score} for score in eval_batch.scores]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        text = candidate["instruction"]
        kept = {name: sentence for name, sentence in ORIGINAL.sentences.items() if sentence in text}
        parent = ORIGINAL.changed(
            instruction=text, sentences=dict(sorted(kept.items(), key=lambda it: text.index(it[1])))
        )
        while len(kept) > 1:
            if not self._edits:
                self._edits = [edit for edit in single_edits(ORIGINAL) if edit.subject != "history"]
                self._chance.shuffle(self._edits)
            if (edit := self._edits.pop()).subject.removeprefix("sentence ") in kept:
                return {"instruction": edit.apply(parent).instruction}
        return candidate


def gepa_choice(score, train, validation, labels, seed):
    adapter, silent = GepaAdapter(score, seed), SimpleNamespace(log=lambda message: None)
    start = {"instruction": ORIGINAL.instruction}
    found = gepa.optimize(start, train, validation, adapter, max_metric_calls=labels, logger=silent, seed=seed)
    return found.best_candidate["instruction"]


def run_gepa(simulation, labels=LABELS):
    def score(instruction, subject, sample):
        label = simulation.label(instruction, (), subject, sample)
        return not (label.endswith(".") or label.startswith("Misread"))

    return gepa_choice(score, simulation.searched, simulation.held_out, labels, simulation.seed)


class GepaSearch(Search):
    """`gepa` in place of the race, with the same budget and the same confirmation after it."""

    def finalist(self):
        labeller, cases, numbers = self._labeller, {case.id: case for case in self.plan.cases}, {}

        def candidate(text):
            name = f"gepa-{numbers.setdefault(text, len(numbers))}"
            edit = PromptEdit(
                name, "instruction", lambda it: it.changed(instruction=text, sentences=split_sentences(text))
            )
            return Candidate(edited(labeller.original, [edit]), [edit])

        def score(text, case_id, sample):
            # The labeller also runs the original on every draw, and gepa is not charged for that.
            variant, draws, before = candidate(text).variant, [(cases[case_id], sample)], labeller.labels
            labeller.draw([(variant, draws)])
            labeller.labels = before + 1
            return not labeller.pairs(variant, draws)[0].new.flags

        ids = list(cases)
        best = gepa_choice(score, ids[::2], ids[1::2], self.plan.most_labels, zlib.crc32("".join(ids).encode()))
        return None if best == labeller.original.instruction else candidate(best)


def share(hits):
    hits = list(hits)
    return f"{sum(hits) / len(hits):.1%} of {len(hits)}" if hits else "none"


def holds_the_truth(simulation, finalist):
    interval = finalist.ruling.flags
    return interval.lower <= simulation.true_rise(finalist.candidate.variant.instruction) <= interval.upper


def won_with_the_edit(simulation, found):
    return found.won and simulation.has_the_edit(found.finalist.candidate.variant.instruction)


def labels_written(found):
    return len(found.run.records) + len(found.run.draws)


def worlds(simulations, corpus):
    headings = ("a winner", "with the edit", "mean labels", "interval holds the truth", "among winners")
    table("world", *headings, "gepa: a winner", "gepa: with the edit")
    for world in WORLDS:
        ours = []
        for it in simulations(world):
            found = run_product(it, corpus)
            holds = found.finalist and not world.says_nothing and [holds_the_truth(it, found.finalist)]
            ours.append((found.won, won_with_the_edit(it, found), labels_written(found), holds))
        theirs = [(it, run_gepa(it)) for it in simulations(world)]
        row(
            world.title,
            share(won for won, *_ in ours),
            share(with_it for _, with_it, *_ in ours),
            round(statistics.mean(labels for _, _, labels, _ in ours)),
            share(holds[0] for *_, holds in ours if holds),
            share(holds[0] for won, *_, holds in ours if holds and won),
            share(text != ORIGINAL.instruction for _, text in theirs),
            share(it.has_the_edit(text) for it, text in theirs),
        )


def engine(simulations, corpus):
    table("engine, before the same confirmation", "found and confirmed")
    for name, search in (("the race", Search), ("gepa", GepaSearch)):
        with mock.patch.object(optimize, "Search", search):
            row(name, share(won_with_the_edit(it, run_product(it, corpus)) for it in simulations(ONE_GOOD_EDIT)))


def budgets(simulations, corpus):
    table("most labels", "found and confirmed", "mean labels", "gepa: found, and not confirmed")
    for labels in (400, 750, 1000):
        ours = [
            (won_with_the_edit(it, found), labels_written(found))
            for it in simulations(ONE_GOOD_EDIT)
            for found in [run_product(it, corpus, labels)]
        ]
        theirs = share(it.has_the_edit(run_gepa(it, labels)) for it in simulations(ONE_GOOD_EDIT))
        row(labels, share(won for won, _ in ours), round(statistics.mean(used for _, used in ours)), theirs)


def main(trials="100", *parts):
    with tempfile.TemporaryDirectory() as folder:
        cases = write_corpus(corpus := Path(folder))

        def simulations(world):
            return [Simulation(world, seed, cases) for seed in range(FIRST_SEED, FIRST_SEED + int(trials))]

        for part in (worlds, engine, budgets):
            if not parts or part.__name__ in parts:
                part(simulations, corpus)


if __name__ == "__main__":
    main(*sys.argv[1:])
