"""Runs are stored as record files, and every released version of those still opens."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..corpus.cases import Case, Step
from ..corpus.prompt import Prompt, Prompts, is_prompt
from ..corpus.templates import GuardedRenderer
from ..corpus.variants import Variant
from ..support.documents import CamelCase, Location, raise_problems, validate
from ..support.errors import InputError
from ..support.files import read_text, write_atomically
from ..support.json_files import json_with_rows, read_json
from ..support.secrets import redact_known, secrets_in, strings_in
from .manifest import HistoryEntry, Manifest
from .record import Answer, Record, history_of, prompt_id
from .run import Run, protect_what_was_shown


class Arguments(CamelCase):
    model: str = "unknown"
    samples: int | None = None


class RecordFile(CamelCase):
    schema_version: int | None = None
    manifest: Manifest | None = None
    args: Arguments
    history: list[HistoryEntry] = []
    records: list[Record]
    draws: list[Record] = []
    answers: list[Answer] = []
    prompts: list[tuple[str, Prompt]] = []
    """`prompts` holds each distinct prompt, after its id."""


def upgrade_manifest(manifest: Any) -> None:
    """Upgrade a version 1 manifest in place. Validation comes later, and reports whatever is out of shape."""
    try:
        model = manifest["model"]["requested"]
        if price := manifest.pop("price", None):
            manifest["prices"] = {model: price}
        for variant in manifest["variants"].values():
            variant["model"] = model
    except (AttributeError, KeyError, TypeError):
        pass


def rebuild_prompts(run: Run) -> None:
    with closing(GuardedRenderer()) as render:
        prompts = Prompts(render=render)
        for chain, variant in run.gradable_chains():
            for at, record in enumerate(chain if variant and not variant.prompt else ()):
                if variant and record.label is not None and (step := run.step_of(record)):
                    with run.blaming(variant.name):
                        record.prompt = prompts.build(variant, step, history_of(chain[:at]))
                    record.prompt_id = prompt_id(record.prompt)


SCHEMA_VERSION = 3
JOURNALS = ".journal"
"""This folder in the results holds the journals of unfinished runs."""
IGNORE_RESULTS = "*\n!.gitignore\n"

_TIME_FIRST = re.compile(r"\d{4}-\d\d-\d\dT")
_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)
_PLACE = attrgetter("variant", "case_id", "sample", "step_id", "side")
# These differ from run to run even where the label does not.
_NOISE = {"latency_ms", "reused"}
_OF_ONE_RUN = {"created_at", "investigation", "gate_passed", "billed_in_vain", "unanswered", "possibly_billed"}


def time_as_name() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%S-%fZ")


def make_results_folder(results: Path) -> None:
    """Create the folder with a .gitignore, since records hold labels unredacted. Raises OSError."""
    if not results.exists():
        results.mkdir(parents=True, exist_ok=True)
        (results / ".gitignore").write_text(IGNORE_RESULTS, encoding="utf-8")


def journals_in(results: Path) -> list[Path]:
    """Return the journals, the oldest first."""
    return _by_time((results / JOURNALS).glob("*.jsonl"))


def records_in(results: Path) -> list[Path]:
    return _by_time(results.glob("*.json"))


def newest_run(results: Path) -> Path:
    stored = records_in(results)
    # A run that was killed left only its journal, and the run before it must not pass for it.
    if (journals := journals_in(results)) and (not stored or journals[-1].name > stored[-1].name):
        raise InputError(f"{results}: the newest run has not ended; finish it with --resume, or name a stored run")
    if not stored:
        raise InputError(f"{results}: no stored run here; run a sweep with `pytest -p activitylabels`, or name a file")
    return stored[-1]


def _by_time(paths: Iterator[Path]) -> list[Path]:
    return sorted(path for path in paths if _TIME_FIRST.match(path.name))


def load_run(path: Path) -> Run:
    try:
        document = read_json(path)
    except InputError:
        if conflict := _CONFLICT.search(text := read_text(path)):
            line = text.count("\n", 0, conflict.start()) + 1
            advice = "take one side whole, as with `git checkout --theirs`, and run `activitylabels promote` again"
            raise InputError(f"{path}:{line}: it holds git's merge conflict markers; {advice}") from None
        raise
    data = document.data
    if not isinstance(data, dict) or "records" not in data:
        raise InputError(f"{path}: not a stored run: it has no `records`")
    if (version := data.get("schemaVersion", 1)) not in range(1, SCHEMA_VERSION + 1):
        cause = f"this release reads up to version {SCHEMA_VERSION}; upgrade pytest-activitylabels"
        raise document.error(("schemaVersion",), cause)
    if data.get("manifest") == {}:
        del data["manifest"]
    if version == 1:
        upgrade_manifest(data.get("manifest"))
    for part in (Step, Case, Variant):  # They are needed alone too, and so are built only once.
        part.model_rebuild()
    stored = validate(document, RecordFile)
    run = Run(
        model=stored.args.model,
        samples=stored.args.samples or max((record.sample for record in stored.records), default=1),
        records=stored.records,
        manifest=stored.manifest,
        path=path,
        prices=dict(stored.manifest.prices) if stored.manifest else {},
        draws=stored.draws,
        answers={answer.request_hash: answer for answer in stored.answers},
        history=stored.history,
    )
    protect_what_was_shown(run.cases.values())
    raise_problems(document.problem(*fault) for fault in _attach_prompts(run, stored.prompts))
    if version == 1:
        rebuild_prompts(run)
    for record in () if run.manifest else run.records:
        # LibreChat's results hold no steps. All that is known of a label's tools is the one that it was found to echo.
        record.tools = tuple(it.partition(":")[2] for it in record.flags or () if it.startswith("tool-echo:"))
    return run


def load_sweep(path: Path) -> Run:
    if (run := load_run(path)).manifest and run.manifest.search:
        raise InputError(f"{path}: this is the record of a search; paste its winner into variants.yaml, and run that")
    return run


def _attach_prompts(run: Run, table: list[tuple[str, Prompt]]) -> Iterator[tuple[Location, str]]:
    """Give each record its prompt, and yield what is wrong with the records on the way."""
    prompts = dict(table)
    for index, (_, prompt) in enumerate(table):
        if not is_prompt(prompt):
            yield ("prompts", index), "a message needs a `role` and a `content`"
    for section, records in (("records", run.records), ("draws", run.draws)):
        first: dict[object, int] = {}
        has_duplicates = len(set(map(_PLACE, records))) < len(records)
        for index, it in enumerate(records):
            if has_duplicates and (earlier := first.setdefault(_PLACE(it), index)) != index:
                yield (section, index), f"duplicate of {section}[{earlier}]: {it.variant}, {it.place}"
            if (it.label is None) == (it.error is None):
                yield (section, index), "must have either a `label` or an `error`"
            it.prompt = prompts.get(it.prompt_id or "")
            if it.prompt_id and it.prompt is None:
                yield (section, index, "promptId"), "names no entry of `prompts`"


def save_run(run: Run, path: Path, *, as_baseline: bool = False) -> None:
    """Write one record a line, so that two files diff label by label. A baseline leaves out the gate's draws."""
    head: dict[str, Any] = {"schemaVersion": SCHEMA_VERSION}
    if run.manifest:
        head["manifest"] = run.manifest.model_dump(exclude=_OF_ONE_RUN if as_baseline else None)
    head["args"] = {"model": run.model, "samples": run.samples}
    noise, draws = (_NOISE, []) if as_baseline else (None, run.draws)
    prompts = {it.prompt_id: it.prompt for it in (*run.records, *draws) if it.prompt_id}
    answers = sorted(run.answers.values(), key=lambda answer: answer.request_hash)
    sections = {
        "history": [entry.model_dump_json() for entry in run.history],
        "records": (record.as_json(noise) for record in run.records),
        "draws": [record.as_json() for record in draws],
        "answers": [answer.as_json(noise) for answer in answers],
        "prompts": map(json.JSONEncoder(ensure_ascii=False).encode, prompts.items()),
    }
    pieces = json_with_rows(head, **{name: rows for name, rows in sections.items() if rows})
    if as_baseline and (secrets := _secrets_added_by_code(run)):
        pattern = re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))))
        pieces = (pattern.sub("[redacted]", piece) for piece in pieces)
    write_atomically(path, map(redact_known, pieces))


def _secrets_added_by_code(run: Run) -> set[str]:
    """Return the secrets that a source or a builder put into the requests, as JSON writes them.

    A baseline gets committed. The cases are committed anyway, and the checks must still see what they hold.
    """

    def found_in(data: object) -> set[str]:
        return {secret.value for text in {text for _, text in strings_in(data)} for secret in secrets_in(text)}

    sent = [[it.model_dump() for it in run.variants.values()], [record.prompt for record in run.records]]
    added = (secrets := found_in(sent)) and secrets - found_in([case.model_dump() for case in run.cases.values()])
    return {json.dumps(secret, ensure_ascii=False)[1:-1] for secret in added}
