"""Putting the code of a model's reply into a file."""
