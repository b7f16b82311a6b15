"""The store finds a model's files, on the Hugging Face Hub or in a folder, and keeps its conversion."""

import hashlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import constants, errors, hf_hub_download, snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars

from ...support.errors import InputError
from ...support.files import read_text, write_atomically
from .settings import Architecture, ShardIndex, read_settings

# This number must rise whenever LlamaGraph would write something else.
GRAPH_FORMAT = 1
SHARD_INDEX = "model.safetensors.index.json"
SMALL_FILES = [
    "chat_template.jinja",
    "config.json",
    "generation_config.json",
    SHARD_INDEX,
    "tokenizer.json",
    "tokenizer_config.json",
]


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    revision: str
    """`revision` is the commit on the Hub, or a digest of a folder's content."""
    folder: Path
    on_hub: bool


def find_model(name: str) -> ModelFiles:
    """Fetch the small files if need be. A model that has been converted needs no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return ModelFiles(name, _content_digest(folder), folder, on_hub=False)
    if folder.exists() or folder.is_absolute() or name.startswith("."):
        raise InputError(f"{name}: not a folder; give the one that holds the model's config.json")
    repository, _, revision = name.partition("@")

    def snapshot(*, offline: bool) -> ModelFiles:
        with disable_progress_bars():
            path = snapshot_download(
                repository, revision=revision or None, allow_patterns=SMALL_FILES, local_files_only=offline
            )
        return ModelFiles(repository, Path(path).name, Path(path), on_hub=True)

    with _hub_faults_explained(name):
        with suppress(errors.LocalEntryNotFoundError):
            if _graph_path(cached := snapshot(offline=True)).exists():
                return cached
        return snapshot(offline=False)


def converted_graph(source: ModelFiles, architecture: Architecture) -> Path:
    """Return the model's ONNX file. One process converts it while the others wait, and none sees a part of it."""
    graph = _graph_path(source)
    if graph.exists():
        return graph
    from .graph import LlamaGraph

    draft = graph.parent.with_suffix(".draft")
    try:
        with FileLock(draft.with_suffix(".lock")):
            if graph.exists():
                return graph
            weights = [_fetch(source, name) for name in _weight_names(source.folder)]
            print(f"Converting {source.name}, once, into {graph.parent}", file=sys.stderr)
            for leftover in (draft, graph.parent):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            try:
                LlamaGraph(architecture).write(weights, draft / graph.name)
                draft.rename(graph.parent)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"{graph.parent}: cannot be written: {error.strerror or error}; set HF_HOME to a folder with room"
        ) from None
    return graph


def _cache() -> Path:
    return Path(constants.HF_ASSETS_CACHE).expanduser() / "activitylabels"


def _graph_path(source: ModelFiles) -> Path:
    return _cache() / f"{source.revision}-{GRAPH_FORMAT}" / "model.onnx"


def _weight_names(folder: Path) -> list[str]:
    if not (folder / SHARD_INDEX).exists():
        return ["model.safetensors"]
    return sorted(set(read_settings(ShardIndex, folder / SHARD_INDEX).weight_map.values()))


def _fetch(source: ModelFiles, name: str) -> Path:
    if not source.on_hub:
        return source.folder / name
    with _hub_faults_explained(source.name):
        return Path(hf_hub_download(source.name, name, revision=source.revision))


def _content_digest(folder: Path) -> str:
    """Hashing gigabytes takes seconds, so the digest is remembered until a file is touched."""
    paths = [folder / name for name in SMALL_FILES if (folder / name).exists()]
    paths += [folder / name for name in _weight_names(folder)]
    try:
        stats = {path.resolve(): path.stat() for path in paths}
        state = [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats.items()]
        memo = _cache() / "folders" / hashlib.sha256(ascii(state).encode()).hexdigest()
        if memo.exists():
            return read_text(memo)
        content = hashlib.sha256()
        for path in paths:
            with path.open("rb") as file:
                content.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be read: {error.strerror}; a model's folder holds config.json, "
            "tokenizer.json and safetensors weights"
        ) from None
    digest = content.hexdigest()[:16]
    write_atomically(memo, digest)
    return digest


@contextmanager
def _hub_faults_explained(name: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise InputError(f"{name}: a gated model; accept its terms on Hugging Face, then run `hf auth login`") from None
    except errors.RemoteEntryNotFoundError:
        raise InputError(f"{name}: has no safetensors weights; choose a model that has") from None
    except (errors.HFValidationError, errors.HfHubHTTPError, OSError, httpx2.HTTPError) as error:
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        if isinstance(cause, errors.HFValidationError) or (
            isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (401, 403, 404)
        ):
            raise InputError(
                f"{name}: neither a folder nor a model that Hugging Face will serve; check the spelling "
                "(owner/name), or run `hf auth login` if it is private"
            ) from None
        reason = str(cause or error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: cannot be downloaded ({reason}). The first use needs the network and room on disk; "
            "or copy the model's files here, and use --model local:<folder>"
        ) from None
