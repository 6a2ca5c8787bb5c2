"""How each shipped model is made: `python -m recipes.build LANGUAGE --corpora=CORPORA`."""
