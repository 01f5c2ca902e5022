"""What a change alters and who uses it, worked out once for all checks. Start at `change.py`."""
