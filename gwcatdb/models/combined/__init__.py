"""The model `combined`: one FAR and one p_astro from all the searches. docs/combined.md gives the formulas.

FARs and other rates are per year throughout this package.
"""
