"""The default sampler, which draws from the model's posterior by sequential Monte Carlo."""
