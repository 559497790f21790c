"""Do these reviews describe groups differently?"""
