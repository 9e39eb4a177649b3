"""Terms under which a tie depends on other ties."""
