"""Do these decisions or scores differ by group?"""
