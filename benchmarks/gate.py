"""The gate's error rates are simulated through the product's own code: python -m benchmarks.gate [PART ...]"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from multiprocessing import Pool

import numpy as np

from pytest_activitylabels.analysis.assessment import Assessment
from pytest_activitylabels.checks.registry import BUILT_IN_CHECKS
from pytest_activitylabels.corpus.cases import Case, Step
from pytest_activitylabels.corpus.variants import Variant, VariantsFile
from pytest_activitylabels.records.manifest import Git, Investigation, Manifest
from pytest_activitylabels.records.record import Draw, Record
from pytest_activitylabels.records.run import Run

from .common import row, table
from .workload import CHAIN_LENGTHS

CHECKS = {check.name: check() for check in BUILT_IN_CHECKS}
CONFIG = VariantsFile.model_construct(variants={})
SHAPES = {"the shipped shape": CHAIN_LENGTHS, "10 chains of 10": [10] * 10, "40 single steps": [1] * 40}
# A chain's steps correlate at 0.4, and a quarter of the steps use one draw for all flags.
RATES = {"len": 0.05, "restate": 0.04, "redundant": 0.04, "tool-echo": 0.025, "opener": 0.025, "expect": 0.025}
RATES |= dict.fromkeys(["punct", "md", "off-topic", "false-success", "intent-echo", "meta"], 0.01)
RATES |= dict.fromkeys(["truncated", "refusal", "empty"], 0.0025)
FLAGS = list(RATES)
CORRELATION = 0.4
OPENERS = ["Found"] * 7 + ["Confirmed"] * 5 + ["Fixed"] * 3 + ["Traced", "Added", "Failed", "Measured", "Raised"]


def simulated(random, draws, rates_of):
    """Return the records of these chains. `rates_of(variant, side)` has an array of steps × flags for each case."""
    groups, records = defaultdict(list), []
    for draw in draws:
        groups[draw.variant, draw.side].append(draw)
    for (variant, side), group in groups.items():
        chains = [rates_of(variant, side)[int(draw.case_id)][: draw.steps] for draw in group]
        lengths = list(map(len, chains))
        # A step takes its chain's luck or its own. Two steps then share theirs with the chance CORRELATION.
        own = random.random((sum(lengths), len(FLAGS)))
        own = np.where(random.random((len(own), 1)) < 0.25, own[:, :1], own)
        shared = np.repeat(random.random((len(group), len(FLAGS))), lengths, axis=0)
        luck = np.where(random.random(own.shape) < CORRELATION**0.5, shared, own)
        steps = [
            Record(variant, draw.sample, draw.case_id, str(step), side, "x", flags=[])
            for draw, length in zip(group, lengths, strict=True)
            for step in range(length)
        ]
        for record, opener in zip(steps, random.integers(len(OPENERS), size=len(steps)).tolist(), strict=True):
            record.first_word = OPENERS[opener]
        for step, flag in np.argwhere(luck < np.concatenate(chains)).tolist():
            steps[step].flags.append(FLAGS[flag])
        records += steps
    return records


def run_of(random, rates, samples, instruction):
    """`rates` are those of each variant."""
    lengths = list(map(len, rates["v0"]))
    plan = [
        Draw(name, str(case), at + 1, None) for name in rates for case in range(len(lengths)) for at in range(samples)
    ]
    variants = {name: Variant(name=name, instruction=instruction, model="simulated") for name in rates}
    cases = {str(at): case_of(at, length) for at, length in enumerate(lengths)}
    manifest = Manifest.model_construct(variants=variants, cases=cases, checks={}, git=Git(commit="old"))
    return Run("simulated", samples, simulated(random, plan, lambda name, _: rates[name]), manifest)


@cache
def case_of(number, length):
    return Case(id=str(number), steps=[Step(id=str(at), intent=str(number)) for at in range(length)])


def usual_rates(random, lengths, noise):
    """With noise "heavy", the rates are four times as high, and a few cases hold four fifths of each flag."""
    by_case = np.tile(list(RATES.values()), (len(lengths), 1))
    if noise == "heavy":
        hard = max(len(lengths) // 5, 1)
        for flag in range(len(FLAGS)):
            by_case[random.choice(len(lengths), hard, replace=False), flag] *= 16
    return [np.tile(rates, (length, 1)) for rates, length in zip(by_case, lengths, strict=True)]


def harmless(random, old, new):
    return None


@dataclass(frozen=True)
class Everywhere:
    before: float
    after: float

    def __call__(self, random, old, new):
        for was, now in zip(old, new, strict=True):
            was[:, 0], now[:, 0] = self.before, self.after


@dataclass(frozen=True)
class OneStep:
    after: float = 0.95

    def __call__(self, random, old, new):
        steps = [step for case in new for step in case]
        steps[random.integers(len(steps))][0] = self.after


def each_last_step(random, old, new):
    for case in new:
        case[-1, 0] = 0.95


def five_flags(random, old, new):
    for case in new:
        case[:, :5] += 0.07


def a_little_worse(random, old, new):
    """The share of clean labels falls from about 84% to about 70%."""
    for was, now in zip(old, new, strict=True):
        was *= 0.67
        now[:] = was * 2.07


@dataclass(frozen=True)
class Scenario:
    """An edit changes the rates of the first variant, and is harmless in any others."""

    edit: object = harmless
    lengths: tuple = tuple(CHAIN_LENGTHS)
    against: str = "baseline"
    """It is "baseline", "revision", "no-confirm", or "drift" for a run that changes no request."""
    variants: int = 1
    noise: str = "usual"
    samples: int = 3
    baseline: Run | None = field(default=None, repr=False)

    def trial(self, seed):
        """Return the gate once it wants no more draws, and how many requests long its longest path was."""
        random = np.random.default_rng(seed)
        old = {f"v{at}": usual_rates(random, self.lengths, self.noise) for at in range(self.variants)}
        new = old | {"v0": [case.copy() for case in old["v0"]]}
        self.edit(random, old["v0"], new["v0"])
        stored, run = (
            self.baseline or run_of(random, old, self.samples, "old"),
            run_of(random, new, self.samples, "new"),
        )
        if self.against == "revision":
            stored = replace(stored, records=[], revision="main")
        run.manifest.investigation = Investigation.model_construct(
            baseline=stored.digest,
            askable={} if self.against == "no-confirm" else stored.variants,
            touched={name: [] if self.against == "drift" else list(run.cases) for name in new},
        )
        # The old side of a revision is drawn beside the planned chains.
        path = 0 if self.against == "revision" else max(self.lengths)
        while (gate := Assessment(run, CONFIG, CHECKS, against=stored).gate).wanted:
            run.draws += simulated(random, gate.wanted, lambda name, side: (old if side == "old" else new)[name])
            path += max(draw.steps or self.lengths[int(draw.case_id)] for draw in gate.wanted)
        return gate, path

    def outcome(self, seed):
        gate, path = self.trial(seed)
        return any(not it.passed for it in gate.verdicts), 1 + len(gate.new.draws) / len(gate.new.records), path

    def outcomes(self, trials):
        with Pool() as pool:
            return np.array(pool.map(self.outcome, range(FIRST_SEED, FIRST_SEED + trials)))

    def measured(self, trials):
        """Return the share of runs that fail, and their requests against the planned ones."""
        failed, requests, _ = self.outcomes(trials).mean(axis=0)
        return f"{failed:.1%}" + (f", {requests:.2f} ×" if requests > 1 else "")


# The settings were tuned on seeds below this.
FIRST_SEED = 20_000
EDITS = {
    "harmless": (harmless, 600),
    "10% → 40% everywhere": (Everywhere(0.1, 0.4), 300),
    "one step, anywhere, goes to 95%": (OneStep(), 300),
    "each case's last step goes to 95%": (each_last_step, 100),
    "five flags up 7 points each": (five_flags, 300),
    "84% → 70% clean": (a_little_worse, 200),
}


def on_each_shape(against, edits=EDITS):
    table(f"edit, against a {against}", "trials", *SHAPES)
    for name, (edit, trials) in edits.items():
        row(name, trials, *(Scenario(edit, tuple(it), against).measured(trials) for it in SHAPES.values()))


def baseline():
    on_each_shape("baseline")


def revision():
    on_each_shape("revision")


def harder():
    random = np.random.default_rng(2027)
    runs = (run_of(random, {"v0": usual_rates(random, CHAIN_LENGTHS, "usual")}, 3, "old") for _ in range(100))
    lucky = min(runs, key=lambda run: sum(len(record.flags) for record in run.records))
    table("on the shipped shape", "trials", "runs that fail, and requests")
    for name, (scenario, trials) in {
        "harmless, with heavy and uneven noise": (Scenario(noise="heavy"), 300),
        "harmless, against the cleanest of 100 baselines": (Scenario(baseline=lucky), 300),
        "harmless, in nine variants": (Scenario(variants=9), 100),
        "harmless, at 1 sample": (Scenario(samples=1), 300),
        "10% → 40%, at 1 sample": (Scenario(Everywhere(0.1, 0.4), samples=1), 200),
        "84% → 70% clean, at 10 samples": (Scenario(a_little_worse, samples=10), 100),
        "10% → 25%": (Scenario(Everywhere(0.1, 0.25)), 200),
        "no fresh pairs: harmless": (Scenario(against="no-confirm"), 500),
        "no fresh pairs: 10% → 40%": (Scenario(Everywhere(0.1, 0.4), against="no-confirm"), 300),
        "no fresh pairs: one step goes to 95%": (Scenario(OneStep(), against="no-confirm"), 300),
        "nightly run: no drift": (Scenario(against="drift"), 500),
        "nightly run: 10% → 40%": (Scenario(Everywhere(0.1, 0.4), against="drift"), 300),
    }.items():
        row(name, trials, scenario.measured(trials))


def waiting():
    table("requests in a row before a red verdict, on the shipped shape", "median", "mean")
    for against in ("revision", "baseline"):
        for name in list(EDITS)[1:3]:
            failed, _, path = Scenario(EDITS[name][0], against=against).outcomes(200).T
            row(f"{name}, against a {against}", f"{np.median(path[failed > 0]):.0f}", f"{path[failed > 0].mean():.1f}")


def advice():
    table("what a pass says, which promises 80%", "caught, of 200")
    for against in ("revision", "drift"):
        said = next(power for seed in range(100) if (power := Scenario(against=against).trial(seed)[0].power))
        everywhere, *one_step = (int(it) / 100 for it in re.findall(r"is 10% → (\d+)%", said))
        samples = int(re.findall(r"--samples (\d+)", said)[0])
        claims = {f"10% → {everywhere:.0%} everywhere": Scenario(Everywhere(0.1, everywhere))}
        claims |= {f"one step goes to {it:.0%}": Scenario(OneStep(it)) for it in one_step}
        claims |= {f"10% → 20% with {samples} samples": Scenario(Everywhere(0.1, 0.2), samples=samples)}
        for claim, scenario in claims.items():
            row(f"{against}: {claim}", replace(scenario, against=against).measured(200).partition(",")[0])


def covers(cases, seed):
    """Each case has its own true rise, drawn afresh, so the truth is their mean: 10 points."""
    random = np.random.default_rng(seed)
    lengths = random.choice(CHAIN_LENGTHS, cases).tolist()
    rates = {name: usual_rates(random, lengths, "usual") for name in ("v0", "v1")}
    for case in rates["v1"]:
        case[:, 0] += random.uniform(-0.05, 0.25)
    interval = Assessment(run_of(random, rates, 3, ""), CONFIG, CHECKS).comparisons[0].total.interval
    return interval.lower <= 0.1 <= interval.upper


def coverage():
    table("cases, at 3 samples", "95% intervals that hold the truth, of 500")
    for cases in (5, 17, 100):
        with Pool() as pool:
            row(cases, f"{np.mean(pool.starmap(covers, [(cases, seed) for seed in range(500)])):.1%}")


if __name__ == "__main__":
    for part in (baseline, revision, harder, waiting, advice, coverage):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
