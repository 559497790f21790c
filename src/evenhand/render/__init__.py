"""Draws a result for the terminal, a page or a folder, and knows no audit by name."""
