"""What two or more explorers share."""
