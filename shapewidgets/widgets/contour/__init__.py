"""`ContourExplorer`."""
