notes: Synthetic. Parallel lookups of one kind, which tempt a list too long for a header.
steps:
  - intent: Checking the toolchain against what the project needs.
    reasoning: ["package.json asks for Node 22 or later; the rest have no lower bound."]
    calls:
      - {tool: run_shell, input: {cmd: node --version}, output: v20.11.1}
      - {tool: run_shell, input: {cmd: python3 --version}, output: Python 3.12.4}
      - {tool: run_shell, input: {cmd: go version}, output: go version go1.23.2 linux/amd64}
      - {tool: run_shell, input: {cmd: rustc --version}, output: rustc 1.82.0}
