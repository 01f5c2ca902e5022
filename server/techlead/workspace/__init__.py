"""The user's files: finding them, reading them, writing them and undoing that."""
