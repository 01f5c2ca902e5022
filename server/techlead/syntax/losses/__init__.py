"""What a change removes, worked out from the outlines of the old and the new text."""
