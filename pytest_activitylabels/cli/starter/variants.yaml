# yaml-language-server: $schema=schemas/variants.schema.json

kind: header  # or title, commit, branch

# Starting values, not measurements: a share of the labels, or 0 for never.
thresholds:
  len: 35%
  tool-echo: 35%
  md: 0
  refusal: 10%
  empty: 10%
  off-topic: 35%
  false-success: 10%
  example-echo: 10%
  intent-echo: 35%
  meta: 10%
  language: 10%
  leak: 0

# A judge catches labels that are fluent and wrong. This one costs about $2 for 1,000 labels, and --dry shows the sum.
# judges:
#   truthful: {model: claude-sonnet-4-6}

# The small local model seldom keeps to a format, and often copies its prompt, so these limits are lifted for it.
models:
  local:
    thresholds:
      len: null
      tool-echo: null
      md: null
      off-topic: null
      false-success: null
      example-echo: null
      intent-echo: null
      meta: null

# These are named pieces of an instruction, which a variant joins with one space.
sentences:
  role: You write the one-line header that a chat interface shows above a batch of an agent's tool calls.
  outcome: Say what the batch found or changed, in the past tense, and never name a tool.
  failure: If the calls failed, say so.
  format: Reply with the header alone, in 4 to 9 words, with no Markdown and no closing punctuation.

variants:
  # To measure what production sends, replace `sentences` with source: {python: "module:SYSTEM"} or {file: PATH}.
  baseline:
    sentences: [role, outcome, failure, format]
  # A second variant should change one thing. This one is also shown its last three headers.
  shipping:
    sentences: [role, outcome, failure, format]
    history: 3
