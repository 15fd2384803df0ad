"""Results for people: text for the terminal, CSV, and self-contained HTML."""
