"""Outlines, masks, and the overlap between regions."""
