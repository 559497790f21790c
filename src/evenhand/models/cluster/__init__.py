"""A local model spread over the workers of a Ray cluster."""
