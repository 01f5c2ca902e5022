"""Programs that are run, never imported: standard library only, and fit for Python 3.8."""
