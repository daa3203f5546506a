"""Sample studies, built from generated pages and simulated participants."""
