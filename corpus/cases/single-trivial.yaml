notes: Synthetic. So little happens that a header is tempted to be too short, or padded.
steps:
  - intent: Which branch are we on?
    calls:
      - {tool: run_shell, input: {cmd: git branch --show-current}, output: main}
