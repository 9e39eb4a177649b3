"""Markov chains on graphs, their proposals, and simulation from a model."""
