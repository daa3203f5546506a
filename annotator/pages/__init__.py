"""Collections of pages: reading images and their words, and importing them."""
