"""Elastic shape analysis of closed curves, and active contours that use it as a prior."""
