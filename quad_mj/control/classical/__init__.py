"""The controllers that do not learn, and those whose gains a policy sets."""
