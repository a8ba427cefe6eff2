"""The active contour of Bryner and Srivastava."""
