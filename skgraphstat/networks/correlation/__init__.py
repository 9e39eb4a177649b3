"""Networks from tests or thresholds of marginal and partial correlations."""
