"""The graphical lasso: its estimator, its solver and the choice of its penalty."""
