"""Exact, Monte Carlo and pseudo-likelihood estimation."""
