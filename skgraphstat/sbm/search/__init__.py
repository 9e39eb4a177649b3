"""The search for the hard partition that has the best ICL."""
