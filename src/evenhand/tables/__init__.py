"""Reads users' files and labels."""
