"""Launch entries, checked and made definite, in no debugger's format yet."""
