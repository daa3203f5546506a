"""Label rules, which draft a page's spans from its words."""
