"""At equal performance, who does a model recommend for promotion?"""
