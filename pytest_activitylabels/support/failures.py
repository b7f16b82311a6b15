"""One rule says whether a tool call failed. `import`, `evaluate` and the flags all use it.

What a result states, such as an exit code or an error field, decides. Only where it states nothing is its text searched
for an error, and then a tool that reads or searches is taken to be quoting what it found.
"""

import re
from contextlib import suppress
from typing import Any

import jiter

NO_RESULT = "no result"

# These are the fields of a JSON result, in lower case and without underscores.
_EXIT_FIELDS = {"exitcode", "exitstatus", "returncode", "rc"}
_ERROR_FIELDS = {"error", "errors", "err", "errormessage", "errormsg", "errorcode", "exception", "iserror", "failed"}
_ERROR_FIELDS |= {"timedout", "interrupted", "requiresapproval"}
_SUCCESS_FIELDS = {"ok", "success", "succeeded", "successful"}
_STATUS_FIELDS = {"status", "statuscode", "httpstatus", "httpstatuscode", "code", "state", "result", "outcome", "type"}
_STATUS_FIELDS |= {"conclusion"}
_WRAPPING_FIELDS = {"json", "body", "result", "response", "output", "data", "value", "content", "text", "message"}
_WRAPPING_FIELDS |= {"stdout", "stderr", "detail"}
_NO_ERROR = {"", "0", "none", "null", "nil", "false", "no", "ok", "n/a", "no error", "no errors", "success"}
_BAD_STATUS = re.compile(
    r"[45]\d\d\b|false$|(?:(?!no|without)[a-z]+[ _-])?(?:fail(?:ed|ure|ing)?|error(?:ed)?)(?-i:(?![a-z]))"
    r"|unsuccess|invalid|forbidden|unauth|unavailable"
    r"|not.?(?:found|ok|allowed|executed)|time.{0,2}out|rate.?limit|insufficient|\w*(?:exceeded|exhausted|_denied)",
    re.I,
)
# These statuses say that a call was turned down or held back, unless the tool's job is to do that to something else.
_CALLED_OFF = re.compile(
    r"(?:user_)?(?:denied|declined|rejected|refused|aborted|(?P<of_a_thing>cancell?ed|blocked|skipped|killed))"
    r"|(?:requires|needs|awaiting|pending).?(?:approval|confirmation|action)|(?:approval|confirmation).?required",
    re.I,
)

# This matches what stands between a name and its value, in text or in escaped JSON.
_IS = r"""\\?["']?\s?[:=>]?\s?\\?["']?"""
_EXIT_CODE = re.compile(
    r"(?:exit(?:ed)?(?: with)?(?: exit)?[ _-]?(?:code|status)|exited(?: with)?|exit(?=[=:])|return[ _]?code"
    rf"|\brc(?=[=:])){_IS}(-?\d{{1,10}})\b",
    re.I,
)
_EXIT_CODE_TAG = re.compile(r"<(?:return_?code|exit_?code)>(-?\d{1,10})<")
# A line may open with a tag, a word such as "Result:", a sign, or the file and line that a compiler names.
_LEAD = (
    r"^(?:<\w+>|(?:tool )?(?:result|output|observation|response|stderr)\w?: ?|[\w./-]{1,200}\.\w+:\d+(?::\d+)?: "
    r"|[^\w\s'\"#/+>|]{1,3} ?|\d{4}-\d\d-\d\d[T ][\d:.,]{8,16}Z?\]? (?:- )?){0,3}\"?"
)
_ERROR_LINE = re.compile(
    rf"{_LEAD}(?:(?:error|fatal(?: error)?|panic)(?:\[\w+\])?:|(?-i:ERROR|FATAL|FAILED|FAIL)\b|npm err"
    r"|[\w.]{0,80}(?-i:Error|Exception)(?::|\(|$)|traceback \(most recent call last\)|segmentation fault"
    r"|(?:http(?:/[\d.]+)?(?: error| status)?|status(?:[ _]?code)?)[:= ]{1,2}[45]\d\d\b"
    r"|[45]\d\d (?:bad|unauth|payment|forbid|not|conflict|unproc|too|internal|service|gate|client|server))"
    r"|\b[1-9]\d{0,9} (?:tests? )?fail(?:ed|ing|ures?)\b|\bbuild fail"
    r"|(?:command not found|(?:permission|access) ?denied|no such file or directory|connection refused)\W{0,3}$"
    r"""|["']errors?\\?["']: ?\[?\\?["'{]["']?(?!none)\w"""
    rf"|\b(?:ok|success|succeeded){_IS}false|\bis_?error{_IS}true"
    rf"|\b(?:status|state|conclusion)(?=\\?[\"':=]){_IS}(?:[45]\d\d\b|fail|error|denied|declined|rejected)",
    re.I,
)
# Every line that the pattern above or _EXIT_CODE can match holds one of these, which are far quicker to look for.
_CLUES = {"err", "exception", "fail", "fatal", "panic", "traceback", "fault", "denied", "refused", "found", "no such"}
_CLUES |= {"false", "stat", "conclusion", "exit", "return", "rc=", "rc:", "http"}
_HTTP_CODE = re.compile(r"[45]\d\d ")
# These wordings are too common in ordinary text to count anywhere but at the start of a result.
_ERROR_OPENING = re.compile(
    rf"{_LEAD}(?:(?:error|failed|failure|exception)\b"
    r"(?![ -](?:rate|count|log|handl|budget|free|report|bound)|: ?(?:0|none)$)"
    r"|(?!no |last |0 )[\w.]{1,40} (?:error|exception)[:(]|an? (?:\w+ )?(?:error|exception) (?:has )?occurred"
    r"|unable to|could not|couldn't|(?:cannot|can't)(?! be undone)|invalid\b(?!.* \w+ed: \d+$)"
    r"|unknown (?:action|tool|command)|no such tool|unauthori[sz]ed"
    r"|forbidden\b|(?:permission|access) ?denied|rate limit (?:exceeded|reached)|timed out|timeout\b(?! ?[:=]| is| set)"
    r"|(?!no |0 |the last )(?:[\w-]{1,30} ){1,3}(?:failed|timed out|denied|refused|(?P<called_off>declined|rejected))"
    r"(?=$|[.:,;!]| \(| (?:with|after|to|by|because|due)\b)"
    r"|insufficient\b|(?:[\w#'-]{1,30} ){0,3}(?:not found|does not exist)(?:$|[.:])|the user (?:doesn't|does not) want"
    r"|mcp error|\S{1,80} is not a valid tool|\d+ validation errors? for|(?:killed|aborted)\W?$|request interrupted"
    r"|(?:the )?tool [^.]{0,120}?(?:not (?:approved|executed)|was (?:cancell?ed|denied|rejected))"
    r"|user (?:rejected|denied)|too many requests|service unavailable|internal server error|bad (?:request|gateway)"
    r"|<(?:tool_use_)?error>|(?:<[^>]{1,60}>){0,4}<title>[45]\d\d|\"err(?:or\"?:? ?)?$"
    r"|your proposed edit has introduced)|\b(?:returned|got|received|with) (?:http|status)(?: code)? [45]\d\d\b",
    re.I,
)

# The next four patterns tell from a tool's name what it is for, and so what its result may hold without having failed.
_LOOKS_UP = re.compile(
    r"(?<![a-z])(?:read|view|open|cat|grep|search|find|list|get|fetch|lookup|query|browse|show|describe|tail|logs?"
    r"|retrieve|scroll|goto|diff)(?![a-z])|^check_(?!in$|out$)|^(?!set|update|change)\w*_status$"
)
_REPEATS_TEXT = re.compile(r"(?<![a-z])(?:edit|editor|replace|write|think)(?![a-z])")
_ANSWERS_YES_OR_NO = re.compile(
    r"(?<![a-z])(?:is|has|can|are|does|should|exists?|contains|check|verify|validate|compare|calculat\w+|eval\w*"
    r"|python|bash|shell|code|run|exec\w*)(?![a-z])"
)
_CALLS_OFF = re.compile(
    r"(?<![a-z])(?:deny|decline|reject|refuse|abort|cancel|block|skip|kill|stop|delete|void|close|revoke|approval)(?![a-z])"
)
# After these, the exit code is that of `true` or of the filter, whatever became of the command before.
_HIDES_THE_EXIT_CODE = re.compile(r"(?:\|\||;) ?(?:true|exit 0|echo)\b|\| ?(?:tail|head|tee)\b")
# These commands print a file or a log.
_SHOWS_TEXT = re.compile(
    r"""(?:^|["']|&& )(?:cat|head|tail|e?grep|rg|sed -n|nl|less|journalctl|git (?:diff|log|show|grep|blame)"""
    r"|(?:kubectl|docker) logs) (?![^\n]{0,300}(?:&&|;|<<))"
)
_LONGEST_LINE = 500
_LINES_AT_EACH_END = 100


def failure_in(call: str, result: Any, *, marked_ok: bool = False) -> str | None:
    """Return the words that show that a call failed, or None if nothing does.

    `call` reads `tool(arguments)`, and is empty where the tool is unknown. `result` is text or JSON data, or None if
    the call has no result. `marked_ok` says that the trace marks the call as no error. Frameworks write that mark for
    any tool that did not raise, so it outweighs a guess from the text but not a result that opens as an error.
    """
    if result is None:
        return NO_RESULT
    return _Reading(call, marked_ok).failure(result)


class _Reading:
    """A result is read in the light of its call, since the same words mean different things from different tools."""

    def __init__(self, call: str, marked_ok: bool) -> None:
        tool, _, self._arguments = call.partition("(")
        self._tool = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool).lower()
        self._looks_up = bool(_LOOKS_UP.search(self._tool))
        self._quotes = self._looks_up or bool(
            _REPEATS_TEXT.search(self._tool) or _SHOWS_TEXT.search(self._arguments[:_LONGEST_LINE])
        )
        self._marked_ok = marked_ok
        self._trusts_zero = self._quotes or not _HIDES_THE_EXIT_CODE.search(self._arguments)

    def failure(self, result: Any, depth: int = 0) -> str | None:
        if result is False or result in ("false", "False"):
            is_an_answer = self._looks_up or not self._tool or _ANSWERS_YES_OR_NO.search(self._tool)
            return None if is_an_answer else "false"
        if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
            # A prompt may have clipped the JSON, or have more text after it.
            with suppress(ValueError):
                result = jiter.from_json(result.encode(), partial_mode="trailing-strings") or result
        if isinstance(result, str):
            return self._in_text(result)
        if isinstance(result, list) and len(result) == 1 and isinstance(result[0], dict) and len(result[0]) <= 2:
            result = result[0]  # A longer list, or a wider member, is rows of data.
        return self._in_fields(result, depth) if isinstance(result, dict) and depth < 4 else None

    def _in_fields(self, result: dict[str, Any], depth: int) -> str | None:
        fields = [(str(name).lower().replace("_", ""), name, value) for name, value in result.items()]
        keys = {key for key, _, _ in fields}
        codes = [(name, it) for key, name, it in fields if key in _EXIT_FIELDS and re.fullmatch(r"-?\d{1,10}", str(it))]
        if failed := next((f"{name}: {code}" for name, code in codes if int(code)), None):
            return failed
        if _is_record(result) and (self._quotes or f'"status": "{result.get("status")}"' in self._arguments):
            return None
        for key, name, value in fields:
            said = str(value).strip()[:_LONGEST_LINE]
            if not _is_only_data(key, keys, has_a_code=bool(codes)) and self._states_an_error(key, value, said):
                return f"{name}: {said}"
        if (codes and self._trusts_zero) or any(key in _SUCCESS_FIELDS and value is True for key, _, value in fields):
            return None
        # A tool that acts may wrap its outcome under a name of its own, as in {"refund": {"status": "failed"}}.
        wraps = len(fields) == 1 and isinstance(fields[0][2], dict) and not self._quotes
        inner = (it for key, _, it in fields if (wraps or key in _WRAPPING_FIELDS) and (it or key == "result"))
        return next(filter(None, (self.failure(it, depth + 1) for it in inner)), None)

    def _states_an_error(self, key: str, value: Any, said: str) -> bool:
        if key in _SUCCESS_FIELDS:
            return said.lower() in ("false", "0", "no")
        if key in _ERROR_FIELDS:
            # JavaScript writes an Error as an empty object.
            return (bool(value) or (key, value) == ("error", {})) and said.lower() not in _NO_ERROR
        if key == "type":
            return said == "error"
        if key == "signal":
            return said.startswith("SIG")
        # A calculator's result may be 404 or false, and a sentence under these keys is read as text.
        if (key == "result" and (said[:1].isdigit() or value is False)) or (key in ("result", "code") and " " in said):
            return False
        if key not in _STATUS_FIELDS:
            return False
        if called_off := _CALLED_OFF.match(said):
            return not (_CALLS_OFF.search(self._tool) or (self._looks_up and called_off["of_a_thing"]))
        return bool(_BAD_STATUS.match(said))

    def _in_text(self, text: str) -> str | None:
        if (tag := _EXIT_CODE_TAG.search(text, 0, _LONGEST_LINE)) and (int(tag[1]) or self._trusts_zero):
            return f"return code {tag[1]}" if int(tag[1]) else None
        lines = [line[:_LONGEST_LINE].rstrip() for line in text.strip().split("\n") if line.strip()]
        if not lines or lines[0].startswith(("@@ ", "diff --")):
            return None
        del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
        lowered = "\n".join(lines).lower()
        has_a_clue = any(it in lowered for it in _CLUES) or _HTTP_CODE.search(lowered)
        searched = [] if not has_a_clue else [lines[0], lines[-1]] if self._quotes else lines
        for line in reversed(searched):
            code = _EXIT_CODE.search(line)
            is_quoted = code and self._quotes and len(line) > len(code[0]) + 20
            if code and not is_quoted and (int(code[1]) or self._trusts_zero):
                return code[0].replace('"', "").replace("\\", "") if int(code[1]) else None
        if self._quotes and (self._marked_ok or self._is_found_text(lines)):
            return None
        searched = searched[:1] if self._quotes or self._marked_ok else searched
        opening = _ERROR_OPENING.search(lines[0])
        opens_as_an_error = opening and not (opening["called_off"] and _CALLS_OFF.search(self._tool))
        errors = lines[:1] if opens_as_an_error else filter(_ERROR_LINE.search, searched)
        # A tool may repeat what it was given, as in the text of a new ticket.
        return next((line.strip() for line in errors if line.strip() not in self._arguments), None)

    def _is_found_text(self, lines: list[str]) -> bool:
        """Say whether a look-up shows what it was asked for: the lines of a log, or matches for a word like "error"."""
        if lines[0].startswith("Your proposed edit"):
            return False
        if re.match(r"Error\b|[\w-]+: .*: [A-Z]", lines[0]) and len(lines) == 1:
            return False
        asked_for_errors = re.search(r"(?i)error|exception|fail|traceback|\blogs?\b", self._arguments[:_LONGEST_LINE])
        return bool(asked_for_errors) or (len(lines) > 2 and not lines[0].startswith(("Error", "Traceback")))


def _is_record(found: dict[str, Any]) -> bool:
    """Say whether a look-up found a thing with a status of its own, such as a payment that once failed."""
    status = found.get("status") or found.get("state")
    has_an_id = any(name == "id" or str(name).endswith(("_id", "Id")) for name in found)
    return has_an_id and isinstance(status, str) and not re.match(r"(?i)error|not.?found|\d", status)


def _is_only_data(key: str, keys: set[str], *, has_a_code: bool) -> bool:
    """Some fields speak of a failure only in the company of others."""
    if key == "code":  # It may be an area's code, or a product's.
        return len(keys) > 1 and keys.isdisjoint(("message", "msg", "detail", "reason", "description"))
    if key == "signal":
        return keys.isdisjoint(_EXIT_FIELDS)
    return has_a_code and key in ("error", "errors", "err")  # A shell's wrapper may put stderr here.
