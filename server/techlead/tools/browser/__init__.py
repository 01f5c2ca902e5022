"""The tools that drive a real browser."""
