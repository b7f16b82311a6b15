notes: Synthetic. The output holds the answer, and the header should give it.
steps:
  - intent: I need to find out how long sessions last.
    calls:
      - tool: search_code
        input: {query: SESSION_TTL}
        output: |-
          app/settings.py:88: SESSION_TTL = timedelta(minutes=45)
          app/auth/middleware.py:31: expires = now() + settings.SESSION_TTL
    expect:
      mentions: [[45*, forty-five]]
