"""Readers and writers of file formats that are not envforge's own."""
