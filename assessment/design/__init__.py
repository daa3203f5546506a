"""The design of rating studies: protocols, samples, allocation, orders and exclusion rules."""
