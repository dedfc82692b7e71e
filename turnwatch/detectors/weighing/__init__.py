"""How likely a statement is to be a false claim, weighed by a model from many small signs."""
