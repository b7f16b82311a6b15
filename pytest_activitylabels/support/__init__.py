"""This layer knows nothing of labels. It handles documents, files, text, errors and secrets."""
