"""Compare templates, and decide."""
