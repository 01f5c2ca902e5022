"""What code does to its surroundings: seeing it, and answering both versions alike."""
