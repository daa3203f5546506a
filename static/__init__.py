"""Scripts and stylesheets."""
