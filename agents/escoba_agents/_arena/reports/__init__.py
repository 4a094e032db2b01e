"""What the user is shown: results as objects, text, JSON, CSV and HTML."""
