"""Fix as a search, for a small model: try many edits of the likeliest lines against the tests."""
