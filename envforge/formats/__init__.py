"""Readers and writers of file formats. They know nothing about specs or plans."""
