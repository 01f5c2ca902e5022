"""The checks, a module or package each. `core/checks.py` lists them."""
