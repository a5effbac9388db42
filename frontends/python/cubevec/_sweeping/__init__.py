"""Runs a function over many cases, here or on an executor."""
