"""Summaries of a fit: coefficients, convergence and goodness of fit."""
