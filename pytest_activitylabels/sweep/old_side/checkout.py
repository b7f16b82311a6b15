"""A git revision is checked out beside the project, and its code runs in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ...corpus.accepted import ACCEPTED_FILE, Acceptance, load_accepted
from ...corpus.cases import Step
from ...corpus.loading import Corpus, load_corpus
from ...corpus.variants import Variant
from ...support.errors import InputError
from ...support.runtime import STARTING_ENVIRONMENT

# Git ignores these, though a project often cannot be imported without them. None is likely to hold a prompt.
_BORROWED = (".env", "_version.py", "*.so", "*.pyd")
_SERVE = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {} import serve; serve(*sys.argv[2:])"


def branch_point(name: str, folder: Path) -> str:
    """Return the commit at which HEAD left this revision, so that what others merged since is not put down to it."""
    if (inside := _try_git(folder, "rev-parse", "--is-shallow-repository")) is None:
        raise InputError(f"--against {name}: no such file, and {folder} is not in a git repository that can be read")
    if commit := _try_git(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"):
        # A shallow clone has no history, but a merge commit, as CI checks out, still names its parents.
        is_merged = f"parent {commit}" in _git(folder, "cat-file", "commit", "HEAD").partition("\n\n")[0]
        if (found := _try_git(folder, "merge-base", commit, "HEAD")) or is_merged or inside != "true":
            return found or commit
    remote, _, branch = name.partition("/")
    is_remote = branch and remote in (_try_git(folder, "remote") or "").split()
    fetch = f"git fetch {remote} {branch}:refs/remotes/{name}" if is_remote else "git fetch origin"
    if inside == "true":
        fetch = fetch.replace("fetch", "fetch --unshallow", 1)
        advice = f"This clone is shallow: run `{fetch}`, or give actions/checkout `fetch-depth: 0`"
    else:
        advice = f"If it has not been fetched, run `{fetch}`"
    cause = "the commit at which HEAD left it is missing" if commit else "no such file or git revision"
    raise InputError(f"--against {name}: {cause}. {advice}")


def commits_that_may_have_made(baseline: Path) -> list[str]:
    """Return the commit that last changed the file, and then HEAD, which made it if it is not committed yet."""
    last = _try_git(baseline.parent, "log", "-1", "--format=%H", "--", baseline.name)
    return list(dict.fromkeys(filter(None, [last, _try_git(baseline.parent, "rev-parse", "--verify", "HEAD")])))


class UnloadableRevision(InputError):
    """The old side is broken or absent, which the pull request that mends it may have to accept."""

    def __init__(self, message: str, accepted: list[Acceptance]) -> None:
        advice = f"To go on with no gate, add `- {{regression: all, reason: WHY}}` to {ACCEPTED_FILE} in the corpus."
        super().__init__(f"{message}\n{advice}")
        self.accepted = accepted


class Revision:
    """`Revision` is the project as it was at one commit. Every method raises InputError if the old code fails."""

    def __init__(self, name: str, commit: str, corpus: Path) -> None:
        self.name, self.commit = name, commit
        self.has_crashed = False
        self._root = Path(_git(corpus, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
        self._todays_corpus = corpus.resolve()
        if (outer := _try_git(Path.cwd(), "rev-parse", "--show-toplevel")) and Path(outer) in self._root.parents:
            raise InputError(f"--against {name}: {corpus} is a repository of its own, which lacks the project's code")
        self._folder = tempfile.TemporaryDirectory(prefix="activitylabels-", ignore_cleanup_errors=True)
        self._tree = Path(self._folder.name).resolve() / "tree"
        self._asking = threading.Lock()
        try:
            self._check_out()
            self._corpus_folder = self._find_corpus()
            self._process = self._start(STARTING_ENVIRONMENT)
        except BaseException:
            self._folder.cleanup()
            raise

    @cached_property
    def corpus(self) -> Corpus:
        with self._blamed():
            return load_corpus(self._corpus_folder)

    @property
    def accepted(self) -> list[Acceptance]:
        with suppress(InputError):  # The pull request may be mending this very file.
            return load_accepted(self._corpus_folder)
        return []

    def load(self) -> None:
        """Import the old code, without the variables that today's has set, since a prompt may come from one.

        Only code that cannot be imported that way is given them, as it may need those of a plugin such as pytest-env.
        """
        with self._blamed():
            if not self._ask("load") and os.environ != STARTING_ENVIRONMENT:
                self._stop()
                self._process = self._start(dict(os.environ))
                self._ask("load")

    def holds(self, path: Path) -> bool:
        """Return whether a file is in today's tree, and is not an installed copy."""
        return path.is_relative_to(self._root) and "site-packages" not in path.parts

    def addopts(self) -> list[str]:
        with self._blamed():
            return list(self._ask("addopts"))

    @cached_property
    def changed_files(self) -> list[Path]:
        """These differ from the commit's, whether or not the change is committed, or the file is tracked."""
        names = _git(self._root, "diff", "--name-only", "--no-renames", "-z", self.commit, "--")
        names += _git(self._root, "ls-files", "--others", "--exclude-standard", "-z")
        return [self._root / name for name in names.split("\0") if name]

    def variant(self, name: str) -> Variant:
        with self._blamed():
            return Variant.model_validate(self._ask("variant", name))

    def functions_of(self, variant: str) -> dict[str, Callable[..., Any]]:
        """Return stand-ins for the variant's builder and parser, which call the old ones."""
        with self._blamed():
            return {name: partial(self._call, name) for name in self._ask("functions_of", variant)}

    def fingerprint(self, function: str) -> tuple[str | None, list[str]]:
        """Return the function's fingerprint, and the project's packages that it reaches."""
        digest, packages = self._ask("fingerprint", function)
        return digest, packages

    def model_version(self, model: str) -> str | None:
        """Return the `version` that the old conftest's hook states for the model, as text."""
        with self._blamed():
            version: str | None = self._ask("model_version", model)
        return version

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()

    def _stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass

    def _check_out(self) -> None:
        # `git archive` would leave out whatever the project marks export-ignore.
        index = {"GIT_INDEX_FILE": str(self._tree.with_name("index"))}
        _git(self._root, "read-tree", self.commit, environment=index)
        _git(self._root, "checkout-index", "--all", f"--prefix={self._tree}/", environment=index)
        ignored = _git(self._root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
        borrowed = [Path(name) for name in ignored.split("\0") if name and any(map(Path(name).match, _BORROWED))]
        for entry in _git(self._root, "ls-files", "--stage", "-z", environment=index).split("\0"):
            # A submodule is borrowed too, unless it has moved on.
            if entry.startswith("160000") and self._root / (path := entry.partition("\t")[2]) not in self.changed_files:
                (self._tree / path).rmdir()
                borrowed.append(Path(path))
        for name in borrowed:
            with suppress(OSError):  # The old tree may lack its folder, or have its own.
                (self._tree / name).symlink_to(self._root / name)

    def _find_corpus(self) -> Path:
        relative = self._todays_corpus.relative_to(self._root)
        if (self._tree / relative / "variants.yaml").exists():
            return self._tree / relative
        moved = [it.parent for it in self.changed_files if it.name == "variants.yaml" and not it.exists()]
        if len(moved) == 1:
            return self._tree / moved[0].relative_to(self._root)
        cause = f"it has no {relative / 'variants.yaml'}, so there is nothing to compare with. Merge the corpus first."
        raise UnloadableRevision(f"--against {self.name}: {cause}", [])

    def _start(self, environment: dict[str, str]) -> subprocess.Popen[bytes]:
        places = [self._root, self._tree, self._corpus_folder]
        search_path = json.dumps([str(Path(it).absolute()) for it in sys.path])
        process = subprocess.Popen(
            [sys.executable, "-c", _SERVE.format(f"{__package__}.process"), search_path, *map(str, places)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            # Ctrl-C is for the sweep, which still needs this process to read the answers in flight.
            start_new_session=True,
        )
        assert process.stdin
        process.stdin.write(json.dumps(list(map(str, self.changed_files))).encode() + b"\n")
        return process

    def _call(self, function: str, *arguments: object) -> Any:
        return self._ask("call", function, [it.model_dump() if isinstance(it, Step) else it for it in arguments])

    def _ask(self, method: str, *arguments: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            with self._asking:
                requests.write(json.dumps([method, arguments]).encode() + b"\n")
                requests.flush()
                result, error = json.loads(replies.readline())
        except (OSError, ValueError):
            self.has_crashed = True
            raise InputError("its process ended") from None
        if error:
            raise InputError(error)
        return result

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            cause = str(error).replace(f"{self._tree}{os.sep}", "")
            raise UnloadableRevision(
                f"--against {self.name}: the old side cannot be loaded: {cause}\n"
                "It has only what git tracks. If it needs a build step, gate against a baseline file.",
                self.accepted,
            ) from None


def _git(folder: Path, *arguments: str, environment: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            env=os.environ | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"git cannot be run in {folder}: {error.strerror}") from None
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout)


def _try_git(folder: Path, *arguments: str) -> str | None:
    try:
        return _git(folder, *arguments).strip()
    except InputError:
        return None
