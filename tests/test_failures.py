"""The one rule for whether a tool call failed."""

import json

import pytest

from pytest_activitylabels.support.failures import failure_in

from .support.properties import given, st

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3'


@pytest.mark.parametrize(
    ("call", "result"),
    [
        *(
            ("pay({})", result)
            for result in [
                None,
                '{"error": {"code": 402}}',
                '{"id": 7, "error": {"code": 402, "message": "cut sho…',
                "{'error': 'no funds'}",
                {"json": {"error": "card expired"}},
                [{"json": {"error": "card expired"}}],
                {"errors": [{"message": "no"}], "data": None},
                {"id": 3, "status": "declined"},
                {"success": "false"},
                {"statusCode": 503},
                {"output": "fine", "exitCode": "2"},
                {"content": [{"type": "text", "text": "Error: no"}]},
                "exit code 1",
                '{"error": {"co',
                '{"error": ',
                {"refund": {"status": "failed"}},
                {"code": 402, "message": "no"},
                "Order 17 not found",
                "Insufficient funds",
                "2026-01-01 10:00:00 ERROR payment declined",
                "<html><head><title>502 Bad Gateway</title></head>",
                "HTTP 500",
                "ERROR payment declined",
                "[ERROR] payment declined",
                "❌ Error: no",
                "Payment failed: no funds",
                "Request timed out after 30s",
                "402 Payment Required",
                "The server returned HTTP 502",
                "SQL Error: no such table",
                "sqlite3.OperationalError: locked",
                "KeyError('id')",
                "Error code: 404",
                "Error executing tool pay",
                "<tool_use_error>The file has not been read</tool_use_error>",
                False,
                "false",
                {"result": False},
                {"success": 0},
                {"status": "requires_approval"},
                {"status": "cancelled"},
                {"status": "RESOURCE_EXHAUSTED"},
                {"exit_code": 0, "timed_out": True},
                {"exit_code": None, "signal": "SIGKILL"},
                "Tool execution was not approved.",
                "MCP error -32602: Invalid params",
                "pay is not a valid tool, try one of [look].",
                "1 validation error for pay",
                "Service Unavailable",
            ]
        ),
        ("bash(grep x y)", "<returncode>1</returncode>\n<output>\n</output>"),
        ("bash(make)", "<returncode>-9</returncode>\n<output>\nexit code 0\n</output>"),
        ("bash(python a.py | tail)", f"<returncode>0</returncode>\n<output>\n{TRACEBACK}\n</output>"),
        ("bash(pytest || true)", {"stdout": "2 failed, 40 passed\n", "exit_code": 0}),
        ("bash(pytest || true)", "2 failed, 40 passed\nexit code 0"),
        ("write_file(a)", "false"),
        ("edit(raise ValueError)", "Your proposed edit has introduced new syntax error(s).\nERRORS:\n- E999"),
        ("cancel_order(3)", {"status": "permission_denied"}),
        ("bash(make)", "compiling\nmain.c:3:1: error: expected ;"),
        ("bash(python a.py)", f"starting\n{TRACEBACK}"),
        ("bash(cat error.log)", "cat: error.log: No such file or directory"),
        ("read_file(app.log)", "Error: no such file"),
        ("get_order(17)", {"error": "no such order"}),
        ("get_order(17)", "HTTP 500"),
        ("get_order(17)", TRACEBACK),
    ],
)
def test_a_call_that_failed(call, result):
    assert failure_in(call, result)


@pytest.mark.parametrize(
    ("call", "result"),
    [
        *(
            ("pay({})", result)
            for result in [
                "",
                404,
                {"result": 404},
                {"code": 415, "city": "San Francisco"},
                {"type": "error_report", "id": 3},
                {"error": None, "errors": [], "failed": 0},
                '{"error": ""}',
                {"success": True, "message": "Error: this was retried"},
                [{"id": 1, "level": "error", "error": "old"}],
                "Errors found: none",
                "No error: all sent",
                "Error rate is 0.1%",
                "0 failed, 42 passed",
                "500 rows",
                "Invalid entries removed: 3",
                {"id": 3, "status": "pending"},
                {"exit_code": 0, "error": "warning: the flag is old"},
                "Paid. The earlier error was a duplicate",
            ]
        ),
        ("bash(python a.py)", f"<returncode>0</returncode>\n<output>\n{TRACEBACK}\n</output>"),
        ("bash(make | tail)", {"stdout": "built", "exit_code": 0}),
        ("is_fraud(3)", "false"),
        ("set_flag(3)", {"name": "beta", "value": False}),
        ("order_status(3)", {"order": 3, "status": "cancelled"}),
        ("check_payment(3)", {"payment_id": 3, "status": "failed"}),
        ("move(3)", {"state": "Failsworth"}),
        ("notify(3)", {"signal": "SIGHUP"}),
        ("cancel_order(3)", {"id": 3, "status": "cancelled"}),
        ("rejectClaim(3)", {"id": 3, "status": "rejected"}),
        ("decline_meeting(3)", "Invitation declined."),
        ('update_job({"status": "failed"})', {"id": 3, "status": "failed"}),
        ("bash(grep ERROR app.log)", "ERROR payment declined"),
        ('bash({"command": "cd /app && cat a.py"})', "def f():\n    pass\nValueError: in a docstring"),
        ("read_file(crash.log)", TRACEBACK),
        ("readFile(notes.md)", "# Notes\nThe job ended with exit code 1 last week, as HTTP 500 came back."),
        ("search_logs(payments)", "ERROR payment declined\nINFO retried\nINFO paid"),
        ("web_search(python keys)", f"1. How to read this\n{TRACEBACK}"),
        ("get_payment(3)", {"payment_id": 3, "status": "failed", "error": "card expired"}),
        ("get_ticket(3)", {"title": "Error: cannot log in", "status": "open"}),
        ('create_ticket({"body": "KeyError: 3"})', "Created ticket 12\nKeyError: 3"),
    ],
)
def test_a_call_that_worked_or_only_quotes_an_error(call, result):
    assert failure_in(call, result) is None


def test_a_mark_of_success_outweighs_a_guess_but_not_a_stated_error():
    assert failure_in("run()", f"caught this:\n{TRACEBACK}", marked_ok=True) is None
    assert failure_in("run()", "Error: down", marked_ok=True)
    assert failure_in("get()", '{"error": "down"}', marked_ok=True)


@given(st.text(), st.integers(-255, 255), st.sampled_from([None, 2]))
def test_a_stated_return_code_decides_whatever_the_output_says(output, code, indent):
    stated = {"stdout": output, "returncode": code}
    for result in (f"<returncode>{code}</returncode>\n{output}", stated, json.dumps(stated, indent=indent)):
        assert bool(failure_in("bash(make)", result)) == bool(code)
