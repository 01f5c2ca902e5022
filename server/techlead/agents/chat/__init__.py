"""The tech-lead agent: it looks things up with tools, and then answers or changes the code."""
