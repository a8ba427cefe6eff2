"""The algorithms that turn evidence and a prior into a result."""
