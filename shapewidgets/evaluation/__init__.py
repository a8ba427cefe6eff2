"""Measuring how well a method does on examples that it has not seen."""
