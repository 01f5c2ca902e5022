"""Python source as text and trees: lexing, outlines, selections, and splicing replies in."""
