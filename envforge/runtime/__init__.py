"""All the code that runs inside an image. It imports nothing from the rest of envforge.

An image has this package at /opt/envforge/runtime, under another name, so its imports are relative.
"""
