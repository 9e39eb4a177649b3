"""Models of how a network changes from one wave of a panel to the next."""
