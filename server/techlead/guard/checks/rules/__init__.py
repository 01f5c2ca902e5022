"""Rules that code checks, and the comments that waive a rule on a line."""
