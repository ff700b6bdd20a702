"""What a Dataset's variables mean, by the CF conventions and the habits of well-known products."""
