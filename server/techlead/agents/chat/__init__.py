"""The tech-lead agent: it looks things up with tools, and then advises or changes the code."""
