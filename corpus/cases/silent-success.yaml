notes: Synthetic. The calls print nothing, which here means that they worked.
steps:
  - intent: I'll make the deploy script executable and clear the old build.
    calls:
      - {tool: run_shell, input: {cmd: chmod +x scripts/deploy.sh}, output: ""}
      - {tool: run_shell, input: {cmd: rm -r build/}, output: ""}
    expect:
      avoids: [fail*]
