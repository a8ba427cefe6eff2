"""The Studio: outline a few images, segment the folder, review and export."""
