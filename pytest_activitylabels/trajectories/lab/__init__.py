"""Agent Eval Lab's files are read, graded by its rules and converted here, so that no other code knows of them."""
