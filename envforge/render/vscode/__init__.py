"""The files in .vscode/. They use only paths that are the same in every image."""
