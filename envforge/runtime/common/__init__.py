"""What extensions, source builds and the import hooks share."""
