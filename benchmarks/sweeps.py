"""Sweeps are timed: python -m benchmarks.sweeps [start_up] [pull_requests] [red_verdict] [scale]"""

import random
import sys
import time
from statistics import mean, median

from tests.support.server import Server, clean_label

from .common import CLI, PYTEST, SWEEP, measure, median_of, print_machine, row, table
from .workload import NINE_VARIANTS, REQUESTS_A_SAMPLE, scratch_project, varied_label


def start_up():
    table("start-up, median of 9", "seconds", "× bare pytest")
    with scratch_project() as folder:
        bare = _bare_pytest(folder)
        for option in ("--collect-only", "--dry"):
            seconds = median_of(9, [*SWEEP, option], folder).seconds
            row(f"`{option}`", f"{seconds:.2f}", f"{seconds / bare:.1f}")


def _bare_pytest(folder):
    (folder / "test_one.py").write_text("def test_one(): pass\n")
    return median_of(9, [*PYTEST, "test_one.py"], folder).seconds


def _commit(folder):
    for command in ("init", "add corpus", "-c user.name=bench -c user.email=bench@example.com commit -m corpus"):
        measure(["git", *command.split()], folder)


def _edit_one_variant(folder):
    variants = folder / "corpus" / "variants.yaml"
    variants.write_text(variants.read_text().replace("[role, register, verbs,", "[role, verbs, register,", 1))


GATES = {
    "a revision": ["--against", "HEAD"],
    "a baseline": ["--against", "corpus/baseline.json", "--reuse", "corpus/baseline.json"],
}


def pull_requests():
    table("the shipped corpus at 3 samples, median of 5", "requests", "seconds", "× bare pytest")
    sweep = [*SWEEP, "--samples", 3]
    with scratch_project() as folder, Server(varied_label, remember=False) as server:
        bare = _bare_pytest(folder)

        def report(name, options, runs=5):
            before = server.count
            seconds = median_of(runs, [*sweep, *options], folder, server.environment, exit_codes=(0, 1)).seconds
            row(name, f"{(server.count - before) / runs:.0f}", f"{seconds:.2f}", f"{seconds / bare:.1f}")

        report("a whole sweep, once", [], runs=1)
        measure([*CLI, "promote"], folder)
        _commit(folder)
        for name, options in GATES.items():
            report(f"nothing touched, against {name}", options)
        _edit_one_variant(folder)
        for name, options in GATES.items():
            report(f"a harmless edit to one variant of ten, against {name}", options)


def red_verdict():
    """An edit takes `punct` from 10% to 40%, and each request takes 1 s."""
    table("seconds to a red verdict, of 9 runs", "failed", "median", "mean")

    def respond(seen):
        is_edited = seen.system.index("Open with") < seen.system.index("Word it like")
        return clean_label(seen) + "." * (random.Random(seen.number).random() < (0.4 if is_edited else 0.1))

    def one_run(options):
        with scratch_project() as folder:
            variants = folder / "corpus" / "variants.yaml"
            variants.write_text(variants.read_text().replace("  punct: 10%\n", ""))
            sweep = [*SWEEP, "--variants", "verbs", "--samples", 3]
            measure(sweep, folder, quick.environment, exit_codes=(0, 1))
            measure([*CLI, "promote"], folder)
            _commit(folder)
            _edit_one_variant(folder)
            seconds = measure([*sweep, *options], folder, slow.environment, exit_codes=(0, 1)).seconds
            return seconds, "got worse" in (folder / "results" / "summary.md").read_text()

    with Server(respond, remember=False) as quick, Server(respond, delay=1, remember=False) as slow:
        for name, options in GATES.items():
            red = [seconds for seconds, failed in map(one_run, [options] * 9) if failed]
            row(f"against {name}", len(red), f"{median(red):.1f}", f"{mean(red):.1f}")


def scale():
    table("records", "sweep at 0 s", "a request", "memory", "`rescore`", "`compare`", "`promote`", "report opens in")
    for samples, runs in ((1, 5), (40, 3), (400, 1)):
        with scratch_project() as folder, Server(varied_label, remember=False) as server:
            requests = samples * REQUESTS_A_SAMPLE
            sweep = median_of(runs, [*NINE_VARIANTS, "--samples", samples], folder, server.environment, (0, 1))
            assert server.count == requests * runs
            opening = _seconds_to_open(folder / "results" / "latest.html")
            records = sorted(folder.glob("results/*.json"))
            commands = ["rescore"], ["compare", records[0], records[-1]], ["promote"]
            offline = [f"{measure([*CLI, *it], folder, exit_codes=(0, 1)).seconds:.1f} s" for it in commands]
            each = f"{1000 * sweep.seconds / requests:.2f} ms"
            row(
                f"{requests:,}",
                f"{sweep.seconds:.1f} s",
                each,
                f"{sweep.megabytes:.0f} MB",
                *offline,
                f"{opening:.2f} s",
            )


def _seconds_to_open(report):
    from playwright.sync_api import sync_playwright

    from tests.support.browser import launch

    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.locator(".cell").first.wait_for()
        return time.perf_counter() - started


if __name__ == "__main__":
    print_machine()
    parts = (start_up, pull_requests, red_verdict, scale)
    for part in [it for it in parts if it.__name__ in sys.argv] or parts:
        part()
