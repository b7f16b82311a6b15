"""What people read: Markdown, HTML and the terminal."""
