notes: Synthetic. A long MCP tool name, which a header is tempted to repeat.
steps:
  - intent: Let me see whether anyone has reported this crash.
    calls:
      - tool: mcp__issue_tracker__search_issues_and_comments
        input: {query: segfault on HEIC upload, state: open}
        output:
          total: 1
          items: [{key: MEDIA-417, title: Thumbnailer crashes on HEIC files from newer phones, status: In review}]
