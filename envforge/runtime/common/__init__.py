"""What extensions and source builds share."""
