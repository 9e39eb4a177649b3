"""The description length of the microcanonical model, flat or nested."""
