"""What all results share: their base class, files, text, report and figure style."""
