"""Reading and writing files: images, masks, outlines, tables and saved objects."""
