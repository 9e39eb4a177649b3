"""Terms that are made from other terms."""
