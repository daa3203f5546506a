"""The organisers of a home: who joins or leaves, and what becomes of their studies."""
