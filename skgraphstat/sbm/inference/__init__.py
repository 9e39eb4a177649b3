"""Posterior memberships by EM, and the choice of the number of blocks."""
