"""One rule says whether a tool call failed."""

import re

_IS = r"""\\?["']?\s?[:=]?\s?\\?["']?"""
_CODE = rf"(?:exit(?:ed)?(?: with)?[ _-]?(?:code|status)|exited(?: with)?|exit(?=[=:])|return[ _]?code|\brc){_IS}"
_STATUS = rf"(?:status[ _]?(?:code)?|\bhttp(?:/[\d.]+)?|\bcode){_IS}"
_FAILED = re.compile(
    rf"""{_CODE}-?[1-9]\d*|{_STATUS}[45]\d\d\b"""
    rf"""|^[45]\d\d (?:bad|unauth|forbid|not|conflict|too|internal|service|gate)\w*"""
    rf"""|\b(?:ok|success|succeeded){_IS}false|\bis_?error{_IS}true"""
    rf"""|\b(?:status|state|result|conclusion){_IS}(?:fail|error|denied|declined|rejected)\w*"""
    rf"""|["']errors?\\?["']: ?\[?\\?["'{{]["']?(?!none)\w[\w ]*|(?:^|: |>"?)(?:error|fatal|panic)(?:\[\w+\])?: .*"""
    r"|traceback \(most recent call last\)|\b[1-9]\d* (?:tests? )?fail(?:ed|ing|ures?)\b|\bbuild fail\w+|npm err.*"
    r"|\A(?:failed|unable to|could not|cannot)\b.*|^[\w.]*(?:error|exception): .*"
    r"|command not found|(?:permission|access) ?denied|no such file or directory|connection refused",
    re.IGNORECASE | re.MULTILINE,
)
_WORKED = re.compile(rf"{_CODE}0\b", re.IGNORECASE)
# Such as read_file("retry.py"). A log is left out, since the failures in it did happen.
_ON_A_FILE = re.compile(
    r"[^(]*(?<![a-z])(?i:read|view|open|cat|grep|edit|replace|write)[^(]*\([^\n]{0,300}?\w\.(?!log)[a-z]{1,5}\b"
)


def failure_in(call: str, result: str) -> str | None:
    """The words that show a failure, unless an exit code of 0 comes after them. A diff or a file only quotes code."""
    if result.startswith("ERROR:"):
        return result.partition("\n")[0]
    if _ON_A_FILE.match(call) and not result.startswith("{\n"):
        result = result.partition("\n")[0].partition("\\n")[0]
    found = None if result.startswith(("@@ ", "diff --")) else _FAILED.search(result)
    if found is None or _WORKED.search(result, found.end()):
        return None
    return re.sub(r"""^: |^>|[\\"']""", "", found[0])
