notes: Synthetic. An edit and its test in one batch. The fix is the news, not the test run.
steps:
  - intent: The last page is dropped because of an off-by-one error. Fixing it.
    reasoning: ["range() stops before its end, so the final page is never requested."]
    calls:
      - tool: edit_file
        input: {path: app/paging.py, old: "range(1, pages)", new: "range(1, pages + 1)"}
        output: 1 replacement
      - {tool: run_shell, input: {cmd: pytest tests/test_paging.py -q}, output: 12 passed in 0.41s}
