"""What all results share: their base class, files and figure style."""
