"""A team's git repository whose prompt is built in Python, and the edits that a pull request may make to it."""

import importlib
import json
import subprocess
import sys
from string import ascii_lowercase

from .gating import BASELINE, WORDY
from .server import clean_label

VARIANTS = """
variants:
  live:
    source: {python: "app.prompts:SYSTEM"}
    prompt: {python: "app.prompts:build"}
    parse: {python: "app.prompts:parse"}
models: {claude-haiku-4-5: {price: {input: 1, output: 5}}}
"""
FILES = {
    "src/app/__init__.py": "",
    "src/app/hints.json": "{}",
    "src/app/helpers.py": """
        def shown(text):
            return text


        def tidy(label):
            return label.strip()
    """,
    "src/app/prompts.py": """
        import json
        from pathlib import Path

        from . import helpers

        SYSTEM = "You write headers."


        def build(step, previous):
            text = step.vars["text"]
            hint = json.loads(Path(__file__).with_name("hints.json").read_text()).get(text, "")
            return f"{len(previous)} so far. {helpers.shown(text)} {hint}"


        def parse(reply):
            return helpers.tidy(reply)
    """,
    ".gitignore": "__pycache__\n",
    "pytest.ini": "[pytest]\npythonpath = src\n",
}


def text_of(case, step):
    """Each step has a word of its own, which a clean label repeats."""
    return f"Looked into subject{ascii_lowercase[case % 26]}{ascii_lowercase[case // 26]}{ascii_lowercase[step]}x"


def word_of(case, step=None):
    word = text_of(case, step or 0).split()[-1]
    return word[:-2] if step is None else word


def respond(request):
    """The scripted model rambles whenever it is told to."""
    return WORDY if "RAMBLE" in request.system + request.prompt else clean_label(request)


class Repository:
    def __init__(self, project, lengths, variants=VARIANTS):
        self.project, self.lengths = project, lengths
        project.respond = respond
        for name, text in (FILES | {"corpus/variants.yaml": variants}).items():
            project.write(name, text)
        for number, length in enumerate(lengths):
            self.case(number, length)
        self.git("init", "--initial-branch=main")
        self.commit()

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.project.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")

    def case(self, number, length=1, more="", **fields):
        steps = [{"vars": {"text": text_of(number, step) + more}} for step in range(length)]
        self.project.write(f"corpus/cases/case{number}.json", {"steps": steps, **fields})

    def replace(self, name, old, new):
        text = self.project.read(name)
        assert old in text
        (self.project.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def change_steps(self, change):
        for path in (self.project.root / "corpus/cases").iterdir():
            case = json.loads(path.read_bytes())
            case["steps"] = [{"vars": change(step["vars"])} for step in case["steps"]]
            path.write_text(json.dumps(case), encoding="utf-8")

    def edit(self, where, word, says="RAMBLE"):
        """Make the model be told `says` on the steps that hold `word`. A parser blanks their labels instead."""
        addition = f' + " {says}" * ("{word}" in text)'
        if where == "builder":
            self.replace("src/app/prompts.py", '{hint}"', '{hint}"' + addition)
        elif where == "helper":
            self.replace("src/app/helpers.py", "return text", "return text" + addition)
        elif where == "data file":
            texts = (text_of(case, step) for case, length in enumerate(self.lengths) for step in range(length))
            self.project.write("src/app/hints.json", {text: says for text in texts if word in text})
        elif where == "instruction":
            self.replace("src/app/prompts.py", "You write headers.", f"You write headers. {says}")
        elif where == "parser":
            blank = f'"" if "{word}" in label and {says == "RAMBLE"} else label.strip()'
            self.replace("src/app/helpers.py", "label.strip()", blank)

    def sweep(self, **options):
        """Each sweep of a real project has a new process, and so imports the project afresh."""
        for name in [name for name in sys.modules if name.partition(".")[0] == "app"]:
            del sys.modules[name]
        importlib.invalidate_caches()
        written, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return self.project.sweep(**{"samples": 3} | options)
        finally:
            sys.dont_write_bytecode = written

    def promote(self):
        self.sweep()
        return self.project.cli("promote")

    def gate(self, against="main", **options):
        return self.sweep(**{"against": against, "reuse": BASELINE if against == BASELINE else None} | options)
