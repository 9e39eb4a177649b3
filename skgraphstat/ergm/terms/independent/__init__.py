"""Terms under which pairs are independent."""
