# Synthetic: titles for a chat's sidebar, in place of activity labels.

sentences:
  role: You name conversations for a chat app's sidebar.
  format: Reply with a title of 2 to 6 words and nothing else.
  specific: Name the subject itself, and never call it a question or a request.

checks:
  len: {min: 2, max: 6}
  opener: [how, what, title, the, a]
  tool-echo: false
  count-echo: false

# Starting values, not measurements.
thresholds: {len: 25%, vague: 25%, multiline: 0}

variants:
  baseline:
    sentences: [role, format]
    template: &prompt |
      {% for turn in turns %}
      {{ turn.role }}: {{ turn.text }}
      {% endfor %}

      Title:
  specific:
    sentences: [role, specific, format]
    template: *prompt

# The small local model seldom keeps to a format, so no limit holds it.
models:
  local:
    thresholds: {len: null, vague: null, multiline: null}
