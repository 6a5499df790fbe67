"""The steps that install apt, conda and pip packages, and that set up the image's user."""
