"""The `behavior` check: run old and new code on the same inputs, and compare what they do."""
