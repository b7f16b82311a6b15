"""The console script's commands. Each has `add_arguments(parser)` and `run(arguments)`."""
