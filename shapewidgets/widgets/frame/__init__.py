"""What every widget is built on: its header, its controls, its background work and its cell."""
