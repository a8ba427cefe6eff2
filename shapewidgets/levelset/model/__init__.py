"""The kernel density as a recipe for shapes: its states, their likelihood, and their masks."""
