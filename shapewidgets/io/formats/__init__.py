"""A decoder for each format of picture file. Each gives `frames.Frames`."""
