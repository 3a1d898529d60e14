"""What a kernel is; one small file a kind."""
