"""Names, protagonists, answers, lexicons and gender swaps."""
