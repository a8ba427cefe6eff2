"""Kernel shape priors on signed distances, with their point estimate and two samplers."""
