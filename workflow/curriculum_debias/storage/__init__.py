"""Paths, atomic writes and versioned records."""
