"""Finding where objects are, and whether there are any."""
