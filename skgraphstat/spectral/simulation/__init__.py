"""Seeded draws from a random graph model, and the summaries of each draw."""
