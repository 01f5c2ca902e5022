"""The guard: the checks that every change goes through, and the pipeline that runs them."""
