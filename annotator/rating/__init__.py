"""Rating studies: blind judgments of the explanations that runs have made."""
