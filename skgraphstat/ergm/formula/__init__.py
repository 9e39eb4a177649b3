"""The formula language: its parser, and the values that terms take as arguments."""
