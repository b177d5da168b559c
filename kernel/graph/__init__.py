"""Pure operators over a proposition graph and a vault, and the turns that invoke them."""
