"""A model answers a request. It may be a hosted service, the local model or a project's own function."""
