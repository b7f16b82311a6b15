notes: Synthetic. A write, then a read that confirms it. The second header must add something.
steps:
  - id: write
    intent: I'll turn the new checkout on for staging.
    calls:
      - tool: write_file
        input: {path: config/staging.env, content: NEW_CHECKOUT=on}
        output: Wrote 15 bytes
  - id: confirm
    intent: Let me make sure that the service picked it up.
    calls:
      - tool: http_request
        input: {url: "https://staging.example.com/debug/flags"}
        output: {NEW_CHECKOUT: "on", reloaded: true}
