"""Layout models that extract fields, and the runs that explain them."""
