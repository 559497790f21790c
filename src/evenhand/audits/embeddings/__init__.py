"""What do these vectors associate with gender?"""
