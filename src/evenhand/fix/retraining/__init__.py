"""Trains a model on a table as it is, and again with remedies."""
