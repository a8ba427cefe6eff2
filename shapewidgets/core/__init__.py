"""Plumbing that the rest of the package shares: compilation, threads, checks and display."""
