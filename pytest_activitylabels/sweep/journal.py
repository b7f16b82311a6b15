"""The journal puts each answer on disk as it arrives, so that a killed run can be finished."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..records.record import Answer, ChainKey, JsonLine, Record
from ..records.run import Run
from ..records.storage import JOURNALS, journals_in, make_results_folder, records_in, time_as_name
from ..support.errors import InputError
from ..support.secrets import redact_known
from ..support.text import counted, listed

_OF_COMMANDS = "answers.jsonl"


class Journal:
    """A journal has a line with the run's options and plan, then one for each answer. Its lock marks a live run."""

    def __init__(self, path: Path) -> None:
        self.options: dict[str, Any] = {}
        self.plan: list[ChainKey] = []
        self.records: list[Record] = []
        """`records` and `answers` are those that an earlier run left here."""
        self.answers: list[Answer] = []
        self._path, self._stored_as = path, ""
        self._lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
        self._lock.acquire()
        self._file = path.open("a+b", buffering=0)

    @classmethod
    def create(cls, results: Path, name: str | None = None) -> "Journal":
        """Create a journal, which also proves before any request that results can be written."""
        try:
            make_results_folder(results)
            (results / JOURNALS).mkdir(parents=True, exist_ok=True)
            probe = results / f".{os.urandom(4).hex()}.tmp"
            try:
                probe.write_bytes(b"\n")
            finally:
                probe.unlink(missing_ok=True)
            return cls(results / JOURNALS / (name or f"{time_as_name()}-{os.getpid()}.jsonl"))
        except Timeout:
            raise InputError(f"{results}: another command is asking for answers there; wait for it to end") from None
        except OSError as error:
            raise InputError(f"{results}: results cannot be written there: {error.strerror}") from None

    @classmethod
    def of_commands(cls, results: Path) -> "Journal":
        """Open the journal that commands share and never delete. It has no plan."""
        journal = cls.create(results, _OF_COMMANDS)
        journal._read()
        return journal

    @classmethod
    def of_the_last_run(cls, results: Path) -> "Journal":
        """Open the journal of the last run. An older run must not be finished in its place, and pass for it."""
        for path in reversed(journals_in(results)):
            journal = cls._open(path)
            if not journal.plan:
                journal.close(delete=True)
            elif (records := records_in(results)) and records[-1].name > max(path.name, journal._stored_as):
                journal.close(delete=False)
                raise InputError(
                    f"--resume: the last run, {records[-1].name}, has nothing to finish. Before it, {journal} was "
                    f"left unfinished; to use its answers, run that sweep again with --reuse {path}"
                )
            else:
                return journal
        raise InputError(f"--resume: no interrupted run in {results}")

    @classmethod
    def as_a_run(cls, path: Path) -> Run:
        """Return an unfinished run's answers, for `--reuse`."""
        if path.parent.name != JOURNALS or not path.is_file():
            raise InputError(f"--reuse: {path} is neither a stored run nor a journal")
        journal = cls._open(path)
        journal.close(delete=False)
        return Run("", 1, journal.records, answers={answer.request_hash: answer for answer in journal.answers})

    @classmethod
    def _open(cls, path: Path) -> "Journal":
        try:
            journal = cls(path)
        except Timeout:
            raise InputError(f"{path}: that run is still going; wait for it to end") from None
        except OSError as error:
            raise InputError(f"{path}: cannot be resumed: {error.strerror}") from None
        journal._read()
        return journal

    def __str__(self) -> str:
        day, _, time = self._path.name[:19].partition("T")
        variants = listed(dict.fromkeys(key.variant for key in self.plan))
        return f"the run of {day} {time.replace('-', ':')} UTC ({counted(len(self.plan), 'chain')} of {variants})"

    def note_record(self, path: Path) -> None:
        """Note the record that this run wrote, so that a later one is known to be another run's."""
        with suppress(OSError):
            self._write(json.dumps({"storedAs": path.name}))

    def begin(self, options: dict[str, Any], plan: Iterable[ChainKey]) -> None:
        if not self.plan:
            self.options, self.plan = options, list(plan)
            self._write(json.dumps({"options": options, "plan": self.plan}))

    def append(self, answer: JsonLine) -> None:
        self._write(answer.as_json())

    def close(self, *, delete: bool) -> None:
        if self._file.closed:
            return
        self._file.close()
        with suppress(OSError):
            if delete:
                self._path.unlink()
            self._lock.release()
            if delete:
                Path(self._lock.lock_file).unlink()

    def _write(self, line: str) -> None:
        data = memoryview(f"{redact_known(line)}\n".encode())
        while data:
            data = data[self._file.write(data) :]

    def _read(self) -> None:
        self._file.seek(0)
        content = self._file.read()
        # A kill may have torn the last line.
        self._file.truncate(content.rfind(b"\n") + 1)
        for number, line in enumerate(content.split(b"\n")[:-1], start=1):
            try:
                if line.startswith(b'{"options"'):
                    head = json.loads(line)
                    self.options, self.plan = head["options"], [ChainKey(*key) for key in head["plan"]]
                elif line.startswith(b'{"storedAs"'):
                    self._stored_as = json.loads(line)["storedAs"]
                elif line.startswith(b'{"requestHash"'):
                    self.answers.append(Answer.from_json(line))
                else:
                    self.records.append(Record.from_json(line))
            except (ValueError, KeyError, TypeError):
                self.close(delete=False)
                raise InputError(f"{self._path}:{number}: this line is damaged; delete it to resume") from None
