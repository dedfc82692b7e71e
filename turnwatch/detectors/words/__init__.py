"""The vocabulary of deeds, and how words are compared."""
