"""Reports: of a study, and of tables that people bring."""
