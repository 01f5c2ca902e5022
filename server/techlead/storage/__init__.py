"""What is stored in a project: its conversations and tasks."""
