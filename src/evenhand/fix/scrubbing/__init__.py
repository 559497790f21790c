"""Text with the marks of gender taken out."""
