"""What widgets draw on: the canvas for pictures, and the chart for figures."""
