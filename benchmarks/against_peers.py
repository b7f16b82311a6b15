"""The same requests through each tool: python -m benchmarks.against_peers PEERS [latency] [cpu] [unchained]

PEERS is a folder with the peers in `venv` and `node_modules`; docs/benchmarks.md says how to make it.
`unchained` takes a minute, and needs only pydantic-evals.
"""

import json
import shutil
import socket
import sys
from pathlib import Path

from pytest_activitylabels.corpus.prompt import Prompts
from tests.support.server import Server

from .common import ROOT, measure, print_machine, row, table
from .workload import CHAIN_LENGTHS, CORPUS, NINE_VARIANTS, REQUESTS_A_SAMPLE, VARIANTS, scratch_project, varied_label

EQUAL_CONCURRENCY = 16


def write_peer_inputs(folder, samples):
    """The peers have no chains, so they get each step without history, and may send them all at once."""
    prompts = Prompts()
    requests = [
        {"system": variant.instruction, "prompt": prompts.body(variant, step)}
        for variant in map(CORPUS.variant, VARIANTS)
        for case in CORPUS.cases.values()
        for step in case.steps
    ] * samples
    (folder / "requests.json").write_text(json.dumps(requests))
    shutil.copytree(ROOT / "benchmarks" / "peers", folder, dirs_exist_ok=True)
    chat = [{"role": "system", "content": "{{system}}"}, {"role": "user", "content": "{{prompt}}"}]
    (folder / "chat.json").write_text(json.dumps(chat))
    promptfoo = {
        "prompts": ["file://chat.json"],
        "providers": [{"id": "anthropic:messages:claude-haiku-4-5", "config": {"max_tokens": 256}}],
        "defaultTest": {"assert": [{"type": "contains", "value": "Found"}]},
        "tests": [{"vars": request} for request in requests],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(promptfoo))


def write_unchained_corpus(folder):
    """Make each step a case of its own, which is the work that the peers get."""
    shutil.copytree(folder / "corpus", folder / "unchained", ignore=shutil.ignore_patterns("cases"))
    (folder / "unchained" / "cases").mkdir()
    for number, step in enumerate(step for case in CORPUS.cases.values() for step in case.steps):
        case = {"steps": [step.model_dump(exclude_defaults=True)]}
        (folder / "unchained" / "cases" / f"{number}.json").write_text(json.dumps(case))


def commands(peers, samples, concurrency=None):
    scripts = peers / "venv" / "bin"

    def capped(*option):
        return [*option, concurrency] if concurrency else []

    ours = [*NINE_VARIANTS, "--samples", samples, *capped("--concurrency")]
    return {
        "pytest-activitylabels": ours,
        "pytest-activitylabels, `-n 2`": [*ours, "-n", 2],
        "the same with no chains, as the peers run": [*ours, "--corpus=unchained"],
        # With its cache on, repeated requests would not be sent.
        "promptfoo": [peers / "node_modules/.bin/promptfoo", "eval", "--no-cache", *capped("-j")],
        "Inspect": [
            *(scripts / "inspect", "eval", "inspect_task.py", "--model", "anthropic/claude-haiku-4-5"),
            *capped("--max-connections"),
        ],
        "pydantic-evals": [scripts / "python", "with_pydantic_evals.py", *capped()],
        "pytest + xdist": [scripts / "pytest", "-q", "plain_pytest.py", "-n", concurrency or "auto"],
    }


def run(command, samples, delay):
    """Return what a command used, and the most requests that it had in flight."""
    with (
        scratch_project() as folder,
        Server(varied_label, delay=delay, remember=False) as server,
        socket.socket() as dead_end,
    ):
        write_peer_inputs(folder, samples)
        write_unchained_corpus(folder)
        # promptfoo reports even that its telemetry is off, so all but loopback goes to a port that refuses it.
        dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        environment = server.environment | {"PROMPTFOO_CONFIG_DIR": str(folder), "XDG_DATA_HOME": str(folder)}
        environment |= dict.fromkeys(["PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE"], "1")
        for name, value in {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}.items():
            environment |= {name: value, name.upper(): value}
        usage = measure(command, folder, environment, exit_codes=(0, 1))
    if server.count != samples * REQUESTS_A_SAMPLE:
        sys.exit(f"{command} sent {server.count} requests")
    return usage, server.most_in_flight


def latency(peers):
    floor = max(CHAIN_LENGTHS)
    table("252 requests at 1 s", "defaults", "in flight", "× ours", f"at {EQUAL_CONCURRENCY} in flight", "× ours")
    ours = None
    for (name, default), capped in zip(
        commands(peers, 1).items(), commands(peers, 1, EQUAL_CONCURRENCY).values(), strict=True
    ):
        # Start-up varies by tenths of a second, which matters only in a short run.
        runs = [run(default, 1, delay=1)]
        runs += [run(default, 1, delay=1) for _ in range(4 if runs[0][0].seconds < 30 else 0)]
        runs.sort()
        (usage, in_flight), (equal, _) = runs[len(runs) // 2], run(capped, 1, delay=1)
        spread = f" ({runs[0][0].seconds:.1f}–{runs[-1][0].seconds:.1f})" if runs[1:] else ""
        ours = ours or (usage.seconds, equal.seconds)
        of_floor = f", {usage.seconds / floor:.2f} × the floor" if "activitylabels" in name else ""
        row(
            name,
            f"{usage.seconds:.1f} s{spread}{of_floor}",
            in_flight,
            f"{usage.seconds / ours[0]:.2f}",
            f"{equal.seconds:.1f} s",
            f"{equal.seconds / ours[1]:.2f}",
        )


def cpu(peers):
    table("5,040 requests at 0 s", "CPU a request, start-up included", "× ours", "start to end", "memory")
    ours = None
    for name, command in commands(peers, 20).items():
        usage, _ = run(command, 20, delay=0)
        ours = ours or usage.cpu_seconds
        each = 1000 * usage.cpu_seconds / (20 * REQUESTS_A_SAMPLE)
        row(
            name,
            f"{each:.2f} ms",
            f"{usage.cpu_seconds / ours:.2f}",
            f"{usage.seconds:.1f} s",
            f"{usage.megabytes:.0f} MB",
        )


def unchained(peers):
    """The two take turns, so that a change in the machine's load falls on both."""
    names = ["the same with no chains, as the peers run", "pydantic-evals"]
    turns = [[run(commands(peers, 1)[name], 1, delay=1)[0] for name in names] for _ in range(5)]
    table("252 independent requests at 1 s", "median of five", "range", "CPU")
    for name, usages in zip(["pytest-activitylabels", names[1]], map(sorted, zip(*turns, strict=True)), strict=True):
        fastest, median, slowest = usages[::2]
        spread = f"{fastest.seconds:.1f}–{slowest.seconds:.1f} s"
        row(name, f"{median.seconds:.2f} s", spread, f"{median.cpu_seconds:.1f} s")


if __name__ == "__main__":
    print_machine()
    for part in (latency, cpu, unchained):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]).resolve())
