"""Where does a model's skew come from?"""
