"""What any image model needs before it runs: its weights, and a picture made into its input."""
