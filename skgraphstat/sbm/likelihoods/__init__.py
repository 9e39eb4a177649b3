"""The likelihood of a partition: the graph, its statistics, and their score."""
