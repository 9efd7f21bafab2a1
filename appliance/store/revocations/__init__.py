"""The record of access that was taken away, which restores and syncs must all pass."""
