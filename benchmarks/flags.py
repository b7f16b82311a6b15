"""What the flags of meaning catch, alone and through the gate.

python -m benchmarks.flags [--tuning] [--misses] [--no-gate] [--commits FILE] [--steps FILE]

--commits takes commit subjects over their diffs, as JSON Lines of {label, step}. Its first half was tuned on.
--steps takes real agent steps with good and bad headers, as JSON Lines of {id, source, failed, step, good, bad}.
"""

import argparse
import contextlib
import json
import random
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import yaml

from pytest_activitylabels import check_label
from pytest_activitylabels.corpus.cases import Step
from tests.support.flags import MEANING, built_in, context_of, findings
from tests.support.scripted import ScriptedProject

from .common import ROOT, print_machine, row, table

CHECKS = built_in(MEANING)
PLANTED, RUNS, MOST_STEPS = 0.6, 5, 28
SWAPPED, HARMLESS = "off-topic (another step's label)", "none"
FORM_FAULTS = {"md": "__LABEL__", "punct": "LABEL. 🎉", "opener-collapse": "Confirmed LABEL"}


def step_of(entry):
    return {name: value for name, value in entry.items() if name in Step.model_fields}


def bad_labels(task, entry, fault):
    if fault == SWAPPED:
        return [other["good"][0] for other in task["steps"] if other is not entry]
    if fault == HARMLESS:
        return entry["good"]
    patterns = [FORM_FAULTS[fault]] if fault in FORM_FAULTS else entry.get(fault, []) + task["faults"].get(fault, [])
    return [pattern.replace("LABEL", entry["good"][0]) for pattern in patterns]


def variant_of(task):
    return {"instruction": task["instruction"], "examples": task.get("examples", [])}


def contexts_of(task, fault):
    labelled = ((label, entry) for entry in task["steps"] for label in bad_labels(task, entry, fault))
    return [context_of(label, step_of(entry), **variant_of(task)) for label, entry in labelled]


def share(count, total):
    return f"{count:,} of {total:,} ({count / total:.1%})"


def flag_labels(tasks):
    table("labels", "get the flag", "get any of the seven")
    for fault in (HARMLESS, *MEANING, SWAPPED):
        for name, task in tasks.items():
            if not (contexts := contexts_of(task, fault)):
                continue
            found = [findings(CHECKS, context) for context in contexts]
            flag, flagged = fault.split()[0], share(sum(map(bool, found)), len(found))
            if fault == HARMLESS:
                row(f"good {name}", "", flagged)
            else:
                row(f"{name}: {fault}", share(sum(flag in it for it in found), len(found)), flagged)
            for context, it in zip(contexts, found, strict=True) if "--misses" in sys.argv and fault != SWAPPED else ():
                if it if fault == HARMLESS else flag not in it:
                    print(f"  {context.label} {it}", file=sys.stderr)


def time_checks(task):
    table("the seven checks together", "ms of CPU a label")
    contexts = contexts_of(task, HARMLESS)
    for name in ("the first label of a step", "each later label"):
        started = time.process_time()
        for context in contexts:
            findings(CHECKS, context)
        row(name, f"{1000 * (time.process_time() - started) / len(contexts):.2f}")


def gate_failures(task, fault, seed, rate=PLANTED):
    """Return what fails after an edit that plants the fault, or None if no step can have it."""
    if not (entries := [entry for entry in task["steps"] if bad_labels(task, entry, fault)]):
        return None
    entries = random.Random(seed).sample(entries, min(len(entries), MOST_STEPS))
    by_prompt = {context_of("", step_of(entry)).prompt: entry for entry in entries}

    def respond(request):
        draw, entry = random.Random(f"{seed} {request}"), by_prompt[request.prompt]
        planted = request.system != task["instruction"] and draw.random() < rate
        return draw.choice(bad_labels(task, entry, fault) if planted else entry["good"])

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        project = ScriptedProject(Path(folder))
        project.respond = respond
        for number, entry in enumerate(entries):
            project.write(f"corpus/cases/{number}.json", {"steps": [step_of(entry)]})
        stored = None
        for instruction in (task["instruction"], f"{task['instruction']}\nKeep it short."):
            variant = variant_of(task) | {"instruction": instruction}
            project.write("corpus/variants.yaml", {"variants": {"baseline": variant}})
            result = project.sweep(against=stored)
            stored = result.written[0]
    return [failure.subject for failure in result.failures]


def gate_faults(tasks):
    table(f"fault planted in {PLANTED:.0%} of labels", "runs that the gate fails", "that it fails on that flag")
    for fault in (*MEANING, SWAPPED, *FORM_FAULTS, HARMLESS):
        runs = [gate_failures(task, fault, seed) for task in tasks.values() for seed in range(RUNS)]
        runs = [failures for failures in runs if failures is not None]
        named = sum(f"baseline-{fault.split()[0]}" in failures for failures in runs)
        row(fault, f"{sum(map(bool, runs))} of {len(runs)}", "" if fault == HARMLESS else named)


def flag_commit_subjects(path):
    table("commit subjects", "false alarms, of any of the seven", "`off-topic` over each other diff")
    lines = json_lines(path)
    instruction = (ROOT / "corpus" / "production.txt").read_text(encoding="utf-8")
    halves = {"first half": lines[: len(lines) // 2], "second half, held out": lines[len(lines) // 2 :]}
    for name, half in halves.items():
        own, swapped = [], []
        for line in half:
            context = context_of(line["label"], line["step"], instruction=instruction)
            own.append(bool(findings(CHECKS, context)))
            others = (replace(context, label=other["label"]) for other in half if other is not line)
            swapped += ("off-topic" in findings(CHECKS, other) for other in others)
        row(name, share(sum(own), len(own)), share(sum(swapped), len(swapped)))


def real_steps(path, tuning):
    """Deal the steps of each source, failed and not, in turn to the tuning half and the held-out half."""
    lines = sorted(json_lines(path), key=lambda line: (line["source"], line["failed"], line["id"]))
    return lines[0 if tuning else 1 :: 2]


def flag_real_steps(lines):
    """The standard prompt clips long calls, so a header written from the whole step may name what it does not show."""
    table("headers that get a flag of meaning", "over the standard prompt", "over the whole step")
    checks = [check for check in built_in() if check.aspect == "meaning"]
    names = {check.name for check in checks}
    for fault in ("good", *sorted({fault for line in lines for fault in line["bad"]})):
        labelled = [
            (label, findings(checks, context_of(label, line["step"])), names & set(check_step(label, line["step"])))
            for line in lines
            for label in (line["good"] if fault == "good" else [line["bad"].get(fault)])
            if label
        ]
        row(fault, *(share(sum(bool(it[column]) for it in labelled), len(labelled)) for column in (1, 2)))
        for label, found, _ in labelled if "--misses" in sys.argv else ():
            if bool(found) == (fault == "good"):
                print(f"  {label} {found}", file=sys.stderr)


def check_step(label, step):
    return check_label(label, calls=step["calls"], intent=step.get("intent"))


def gate_real_steps(lines):
    """The corpus holds all the steps, and only those that can have the fault get it."""
    table("fault planted in 40% of the labels that can have it", "steps that can", "runs that the gate fails")
    for fault in ("hides-failure", "no-outcome", "invented", HARMLESS):
        steps = [it["step"] | {"good": it["good"], fault: [it["bad"].get(fault, it["good"][0])]} for it in lines]
        task = {"instruction": "You write headers.", "faults": {}, "steps": steps}
        failed = sum(bool(gate_failures(task, fault, seed, 0.4)) for seed in range(2 * RUNS))
        row(fault, sum(fault in it["bad"] for it in lines), f"{failed} of {2 * RUNS}")


def time_check_label(task, lines):
    """Each prompt is new, as in an application. The second pass has met the same words before, in other prompts."""
    table("check_label, median ms of CPU", "in a new process", "once its words are known")
    rows = "\n".join(f"row {number}: kettle stock {number * 7}" for number in range(4000))
    sets = {
        "short steps": [(it["good"][0], it) for it in task["steps"] if "calls" in it],
        "real steps": [(it["good"][0], it["step"]) for it in lines],
        "a result of 100 kB": [
            (label, {"calls": [{"tool": "query", "output": f"{len(label)} {label[-1]}\n{rows}"}]})
            for label in (
                "Found the kettle stock rising",
                "Found kettle stock at 27,993",
                "Found kettle stock at 99,999",
            )
        ],
    }
    check_label("Warmed up 1 check", calls=[{"tool": "t", "error": "failed"}])
    for name, labelled in sets.items():
        if labelled:
            row(name, *(f"{statistics.median(milliseconds(*it, ending) for it in labelled):.2f}" for ending in " ."))


def milliseconds(label, step, ending):
    started = time.process_time()
    check_label(label, calls=step["calls"], intent=step.get("intent", "") + ending)
    return 1000 * (time.process_time() - started)


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def main():
    parser = argparse.ArgumentParser()
    for switch in ("--tuning", "--misses", "--no-gate"):
        parser.add_argument(switch, action="store_true")
    parser.add_argument("--commits")
    parser.add_argument("--steps")
    options = parser.parse_args()
    print_machine()
    name = "labels-tuning.yaml" if options.tuning else "labels-held-out.yaml"
    tasks = yaml.safe_load((ROOT / "benchmarks" / "data" / name).read_text(encoding="utf-8"))
    time_check_label(tasks["headers"], json_lines(options.steps) if options.steps else [])
    flag_labels(tasks)
    time_checks(tasks["headers"])
    if not options.no_gate:
        gate_faults(tasks)
    if options.commits:
        flag_commit_subjects(options.commits)
    if options.steps:
        lines = real_steps(options.steps, options.tuning)
        flag_real_steps(lines)
        if not options.no_gate:
            gate_real_steps(lines)


if __name__ == "__main__":
    main()
