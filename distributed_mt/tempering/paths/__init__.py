"""Paths: the distributions at the rungs of a ladder, from the model to one that is easy to draw."""
