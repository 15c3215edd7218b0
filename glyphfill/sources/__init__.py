"""Complete fonts that supply the structure of each character."""
