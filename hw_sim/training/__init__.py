"""Train the networks that find a hand and its skin."""
