"""Spoken and typed commands."""
