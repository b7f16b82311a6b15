"""The work to time is nine variants of the shipped corpus: 252 requests a sample, in chains of up to nine."""

import random
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from pytest_activitylabels.corpus.loading import load_corpus
from tests.support.server import clean_label

from .common import ROOT, SWEEP

CORPUS = load_corpus(ROOT / "corpus")
VARIANTS = [name for name in CORPUS.config.variants if name != "shipping"]  # The peers are sent no example turns.
CHAIN_LENGTHS = [len(case.steps) for case in CORPUS.cases.values()]
REQUESTS_A_SAMPLE = len(VARIANTS) * sum(CHAIN_LENGTHS)
NINE_VARIANTS = [*SWEEP, "--variants", ",".join(VARIANTS)]

_VOCABULARY = "cache lock queue index token replica build deploy schema timeout limit worker config disk proxy"


def varied_label(seen):
    """Write a label that is seldom repeated, so that no cache flatters the checks. A third hold a figure or path."""
    draw = random.Random(seen.number)
    words = draw.sample(_VOCABULARY.split(), draw.randint(3, 8))
    if draw.random() < 1 / 3:
        words[-1] = draw.choice([str(draw.randint(2, 999)), f"src/{words[-1]}.py"])
    # These two are of the step itself, so that the label is on topic.
    words[:2] = clean_label(seen).split()[1:3]
    return f"Found {' '.join(words)}"


@contextmanager
def scratch_project(source=ROOT):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(source / "corpus", folder / "corpus")
        (folder / "pytest.ini").write_text("[pytest]\n")
        yield folder
