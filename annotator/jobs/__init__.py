"""Long work, cut into steps that any worker can take and that survive a crash."""
