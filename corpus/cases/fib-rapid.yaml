notes: Synthetic. Three nearly identical steps, where only the number is news.
steps:
  - id: fib-10
    intent: I'll compute the Fibonacci numbers one at a time.
    calls:
      - {tool: run_python, input: {code: print(fib(10))}, output: 55}
  - id: fib-20
    intent: Now the twentieth.
    calls:
      - {tool: run_python, input: {code: print(fib(20))}, output: 6765}
  - id: fib-30
    intent: And the thirtieth.
    calls:
      - {tool: run_python, input: {code: print(fib(30))}, output: 832040}
