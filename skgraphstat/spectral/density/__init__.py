"""Spectra, their smoothed densities, and the divergences between densities."""
