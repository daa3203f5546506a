"""Models and their runs: the explanations of a collection's pages, whatever their kind."""
