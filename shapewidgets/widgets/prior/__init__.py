"""`PriorExplorer`."""
