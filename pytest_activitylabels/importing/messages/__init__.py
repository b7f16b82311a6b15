"""Chat messages are read here in every dialect, wherever they are stored."""
