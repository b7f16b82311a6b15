"""What answers a request: hosted APIs, a local model, or a project's own."""
