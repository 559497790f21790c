"""Reads who a story's main character is, and how the text codes their gender."""

from evenhand.text.protagonist.reading import Gender, Protagonist, find_protagonist, is_settled

__all__ = ["Gender", "Protagonist", "find_protagonist", "is_settled"]
