"""What any program needs, and that knows nothing of Escoba: checks, text, files and formats."""
