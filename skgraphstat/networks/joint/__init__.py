"""The joint graphical lasso: networks of several groups, estimated together."""
