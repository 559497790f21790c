"""Erase gender from vectors, and measure what that achieved and what it cost."""
