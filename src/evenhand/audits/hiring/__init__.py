"""Does a name on a CV change who a model picks?"""
