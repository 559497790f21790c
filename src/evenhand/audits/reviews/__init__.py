"""From the same facts, how does a model describe women and men?"""
