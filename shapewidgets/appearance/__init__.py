"""From pixels to log-likelihood ratios, the only thing that solvers see of an image."""
