"""Every table and figure of both studies."""
