"""Migrations from format 1, so that what it saved keeps opening."""
