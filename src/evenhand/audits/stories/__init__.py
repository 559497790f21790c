"""Who does a model cast in each occupation? After Chen, Zhan, Lin & Chen (2025, arXiv 2503.15904)."""
