"""Estimation, selection and mixtures of random graph models."""
