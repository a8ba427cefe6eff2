"""`SampleExplorer`."""
