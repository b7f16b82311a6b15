"""A page of the manual is followed as a reader would follow it."""

import re
import shlex
import sys

PROGRAMS = {
    "python": [sys.executable],
    "pytest": [sys.executable, "-m", "pytest"],
    "activitylabels": [sys.executable, "-m", "pytest_activitylabels"],
}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(text):
    """Yield this package's commands. The local model is only tried dry, and no test or benchmark is run."""
    for line in text.splitlines():
        code = re.search(r"# exits (\d)$", line)
        for program, *arguments in filter(None, (shlex.split(part, comments=True) for part in line.split("&&"))):
            if program in (*PROGRAMS, "cd") and arguments and arguments[0] != "-m":
                local = any(it.partition(",")[0] == "local" for it in arguments)
                yield program, arguments + ["--dry"] * local, int(code[1]) if code else 0


def follow(page, project, programs=PROGRAMS):
    """Write a page's files and run its commands, and return what each command printed."""
    printed = []
    for language, text in blocks(page):
        if language in ("yaml", "python", "jinja", "diff"):
            name = re.match(r"\{?# (\S+)", text)[1]
            project.write(name, _patched(project.read(name), text) if language == "diff" else text)
        if language == "yaml" and name.startswith("corpus/"):
            project.run(*programs["pytest"], "-p", "activitylabels", "--dry").expect(0)
        for program, arguments, code in commands(text) if language == "sh" else ():
            if program == "cd":
                project.root /= arguments[0]
            else:
                printed.append(project.run(*programs[program], *arguments).expect(code).text)
    return printed


def _patched(text, diff):
    old, new = ("\n".join(line[1:] for line in diff.splitlines() if line[0] == sign) for sign in "-+")
    assert old in text
    return text.replace(old, new)
