"""The search for the hard partition with the best ICL or the shortest description."""
