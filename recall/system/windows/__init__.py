"""What only Windows needs. The modules above choose it."""
