"""What every study has: a design, a state, owners and participants."""
