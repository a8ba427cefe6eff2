"""Many objects in an image: maps of their pixels, candidates for each, and a choice among those."""
