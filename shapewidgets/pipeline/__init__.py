"""Fitting a whole model to examples, and applying it to many images."""
