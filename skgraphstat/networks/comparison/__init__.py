"""Resample the rows of a table, to judge its edges or compare its groups."""
