# The applications' tests need their own environment, and run only in scratch copies.
collect_ignore = ["apps"]
