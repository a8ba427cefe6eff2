"""Shape statistics: what the examples say of an object's shape. Nothing here sees an image."""
