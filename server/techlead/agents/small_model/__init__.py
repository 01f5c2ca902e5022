"""Techniques that only small models need. A `ModelProfile` says when they are used."""
