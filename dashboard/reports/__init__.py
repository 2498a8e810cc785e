"""Standard figures, methods and reports."""
