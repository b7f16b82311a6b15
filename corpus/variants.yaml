# A synthetic corpus: every case, sentence and "production" label here was written for this project.

sentences:
  role: You write the one-line header that a chat interface shows above a batch of an agent's tool calls.
  register: Word it like a commit subject, in the past tense, with the verb first.
  outcome: Say what the batch found or changed, and name the one specific that matters most.
  prohibitions: >-
    The cards below the header already show the tools, how many there were and their arguments,
    so never name a tool, count the calls or repeat an argument.
  format: Use 4 to 9 words on one line, with no quotes, no Markdown and no closing punctuation.
  good: 'Good: "Traced the timeout to a stale DNS entry".'
  varied-good: >-
    Good: "Traced the timeout to a stale DNS entry", "Raised the upload limit to 50 MB",
    "Ruled out disk space as the cause", "Narrowed the leak to the image cache".
  bad: 'Bad: "Ran 3 shell commands", "Used grep to look through the logs".'
  failure: If the calls failed, say what failed and why, and never imply success.
  verbs: Open with a verb such as Found, Confirmed, Fixed, Measured, Traced, Added or Failed.
  continuity: When earlier headers are shown, say only what this batch adds to them.
  output-only: Reply with the header alone.

# Starting values for hosted models, not measurements. Run a few samples on your model, then set your own.
thresholds:
  len: 25%
  punct: 10%
  opener: 15%
  tool-echo: 10%
  count-echo: 10%
  restate: 3
  md: 0
  multiline: 0
  refusal: 5%
  empty: 5%
  off-topic: 15%
  false-success: 5%
  example-echo: 5%
  intent-echo: 15%
  meta: 5%
  language: 5%
  leak: 0

models:
  # Measured with SmolLM2-360M-Instruct: the worst sample of any variant, and a margin. See docs/benchmarks.md.
  local:
    thresholds:
      len: null
      punct: 65%
      tool-echo: 75%
      count-echo: 25%
      restate: 9
      md: 4
      multiline: 70%
      refusal: 15%
      empty: 15%
      language: 15%
      off-topic: null
      false-success: null
      example-echo: null
      intent-echo: null
      meta: null
    # These two were sampled six times, and `python -m benchmarks.local_limits` derives their limits.
    # Another processor rounds differently and writes other labels, so the limits are far above the usual rates.
    variants:
      baseline:
        thresholds:
          len: 90%
          punct: 65%
          tool-echo: 70%
          count-echo: 20%
          restate: 9
          md: 25%
          multiline: 65%
          off-topic: 45%
          false-success: 40%
          example-echo: 65%
          intent-echo: 35%
          meta: 75%
      shipping:
        thresholds:
          len: 60%
          punct: 25%
          tool-echo: 25%
          count-echo: 15%
          restate: 7
          md: 15%
          multiline: 25%
          off-topic: 25%
          false-success: 15%
          example-echo: 15%
          intent-echo: 25%
          meta: 20%

variants:
  baseline:
    notes: What production sends today.
    source: {file: production.txt}

  legacy:
    notes: The same text from the sentence table, with the format rules in the middle and no history.
    sentences: [role, register, outcome, prohibitions, format, good, bad, failure, output-only]

  # One change from legacy each.
  verbs:
    sentences: [role, register, verbs, outcome, prohibitions, format, good, bad, failure, output-only]
  ordered:
    sentences: [role, register, outcome, prohibitions, good, bad, failure, output-only, format]
  continuity:
    sentences: [role, register, outcome, prohibitions, format, good, bad, failure, output-only]
    history: 3
  examples:
    sentences: [role, register, outcome, prohibitions, format, varied-good, bad, failure, output-only]

  composed:
    notes: Several of those changes at once.
    sentences: [role, register, verbs, outcome, prohibitions, varied-good, bad, failure, continuity, output-only, format]
    history: 3

  format-last:
    notes: The format rules last, and three earlier headers.
    sentences: &format-last [role, register, outcome, prohibitions, good, bad, failure, continuity, output-only, format]
    history: 3
  full-history:
    sentences: *format-last
    history: all

  shipping:
    notes: The candidate. It says less and shows more, with six example turns that are in none of the cases.
    sentences: [role, outcome, failure, format]
    history: 3
    examples:
      - prompt: |-
          Intent (assistant's last message): Let me see why the nightly export is slow.

          Tool calls:
          - sql_query({"sql":"EXPLAIN SELECT * FROM events WHERE day = current_date"}) → Seq Scan on events (rows=9120044)

          Label:
        label: Traced the slow export to a full scan
      - prompt: |-
          Intent (assistant's last message): I'll send the welcome mail now.

          Tool calls:
          - send_mail({"to":"ana@example.com"}) → ERROR: certificate has expired

          Label:
        label: Failed to send mail over an expired certificate
      - prompt: |-
          Previous headers in this run (most recent last):
          - Found photos rejected for their size

          Intent (assistant's last message): Now I'll allow larger uploads.

          Tool calls:
          - edit_file({"path":"nginx.conf","old":"client_max_body_size 10m","new":"client_max_body_size 50m"}) → 1 replacement

          Label:
        label: Raised the upload limit to 50 MB
      - prompt: |-
          Intent (assistant's last message): Checking whether the parcels have left the depot.

          Tool calls:
          - track_parcel({"id":"A71"}) → delivered
          - track_parcel({"id":"B20"}) → held at customs
          - track_parcel({"id":"C05"}) → delivered

          Label:
        label: Found one parcel held at customs
      - prompt: |-
          Previous headers in this run (most recent last):
          - Found two free rooms on Friday
          - Chose the room with a projector

          Intent (assistant's last message): Next I'll book it.

          Tool calls:
          - book_room({"room":"Atlas","day":"Friday"}) → ERROR: BookingError: calendar is read-only

          Label:
        label: Failed to book on a read-only calendar
      - prompt: |-
          Intent (assistant's last message): How many seats are left on the morning train?

          Tool calls:
          - find_seats({"train":"IC 512"}) → {"free":14,"class":"second"}

          Label:
        label: Found 14 seats free on the morning train

