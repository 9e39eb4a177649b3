"""The estimate of a table's correlations, which every network estimator takes."""
